import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, it, vi } from "vitest";
import { hasDevice } from "#testing/backends";
import { describeNeeding } from "#testing/needs";
import { scratchDir } from "#testing/scratch";
import { faulty, idsOf, phaseA, reasonOf } from "../testing/lane.js";

afterEach(() => vi.unstubAllEnvs());

describe("Phase A", () => {
  it("passes a faster candidate, pending counters", async () => {
    const result = await phaseA({ candidate: "sharded" });
    expect(result).toMatchObject({ conclusion: "faster", status: "component_timing_pass_pending_mandatory_counters" });
    expect(result.headline).toMatch(
      /^[\d.]+x the speed of .* interval .*: sharded is exact on the canonical route map and faster/,
    );
  });

  it("reports a loss as a loss", async () => {
    const result = await phaseA({ candidate: faulty() }, "run", undefined, "candidate");
    expect(result.conclusion).toBe("slower");
    expect(result.headline).toMatch(/^0\.\d+x the speed of control .* is exact but slower/);
  });

  it("holds finalize against the control followed by scale-add, on FP16 rows and at another scale", async () => {
    const result = await phaseA({
      candidate: "finalize",
      scale: 1.5,
      corpus: { tokens: 3, hidden: 37, epochs: 16, dtype: "fp16" },
    });
    expect(result.plan).toMatchObject({
      gather: { op: "gather-finalize", scale: 1.5 },
      control: { name: "control + scale-add" },
    });
    expect(result.figures).toMatchObject({ exact: true });
  });

  it("rehearses without loading the candidate, and smokes it without a time", async () => {
    const mark = join(scratchDir(), "mark");
    const keys = { candidate: faulty({}, { env: { MARK_FILE: mark } }) };
    const rehearsal = await phaseA(keys, "rehearsal");
    expect(rehearsal.gates.every(({ verdict }) => verdict === "pass")).toBe(true);
    expect(rehearsal.headline).toMatch(/^noise floor/);
    expect(rehearsal.run_estimate_ms).toBeGreaterThan(0);
    expect(existsSync(mark)).toBe(false);

    const smoke = await phaseA(keys, "smoke");
    expect(existsSync(mark)).toBe(true);
    expect(smoke.gates.every(({ verdict }) => verdict === "pass")).toBe(true);
    expect(smoke.observations.cards[0]?.pre_timing).toMatchObject([{ control: [], candidate: [{ elapsed_ms: 0 }] }]);
  });

  it("stops the waiting arm, so that no thread of it can slow the one that is timed", async () => {
    const env = { PID_FILE: join(scratchDir(), "pid") };
    const control = faulty({ PRINT_OTHERS_STATE: 1, PASSES: 100 }, { env });
    const { observations } = await phaseA({ control, candidate: faulty({ LEAVE_PID: 1 }, { env }) });
    expect(observations.cards[0]?.control?.output).toContain("T");
  });

  it("throws, with nothing spent, when the control cannot start", async () => {
    await expect(phaseA({ control: faulty({ CRASH_ON_LOAD: 1 }), candidate: "sharded" })).rejects.toThrow(
      /the control crashed/,
    );
  });

  it("works behind a launcher that prints, passes on no other descriptor and copies by lines", async () => {
    const launcher = join(scratchDir(), "launcher.sh");
    writeFileSync(launcher, 'echo "job queued"; cat | "$@" 3>&- | cat; echo "job done"');
    const result = await phaseA({ candidate: faulty(), launcher: ["sh", launcher] });
    expect([...idsOf(result, "fail"), ...idsOf(result, "unknown")]).toEqual([]);
    expect(result.observations.cards[0]?.control?.output).toBe("job queued\njob done\n");
  });
});

describe("several cards", () => {
  it("takes them in turn and compares their digests", async () => {
    vi.stubEnv("LANEGATE_CPU_DEVICES", "3");
    const result = await phaseA({ candidate: faulty() }, "run", ["2", "0"]);
    expect(result.observations.cards.map(({ id }) => id)).toEqual(["2", "0"]);
    expect(idsOf(result, "pass")).toEqual(
      expect.arrayContaining(["exact_after_timing@2", "exact_after_timing@0", "cards_agree"]),
    );
    expect(result.conclusion).toBe("faster");
  });

  it("ends the lane at the first card that fails", async () => {
    vi.stubEnv("LANEGATE_CPU_DEVICES", "2");
    const result = await phaseA({ candidate: faulty({ FUSE: 1 }) }, "run", ["0", "1"]);
    expect(idsOf(result, "fail")).toEqual(["exact_before_timing@0"]);
    expect(reasonOf(result, "candidate_runs@1")).toBe("this card's turn never came");
  });

  it("refuses a card that is not there, or is named twice", async () => {
    await expect(phaseA({ candidate: "sharded" }, "run", ["7"])).rejects.toMatchObject({
      kind: "input",
      code: "unknown_device",
    });
    await expect(phaseA({ candidate: "sharded" }, "run", ["0", "00"])).rejects.toThrow("named twice");
  });
});

describeNeeding("an OpenCL device", hasDevice("opencl"), "OpenCL", () => {
  it("runs the example's .cl file against the built-in control", async () => {
    const launch = { grid: ["tokens", "ceil(hidden / BLOCK)"], block: "BLOCK" };
    const result = await phaseA({ candidate: { kernel: "gather.cl", defines: { BLOCK: 16 }, launch } });
    expect(result.plan.control.backend).toBe("opencl");
    expect(result.plan.cards[0]?.candidate.launches).toEqual([{ groups: 9, items: 16 }]);
    expect(result.figures).toMatchObject({ exact: true });
  });
});

import { describe, expect, it } from "vitest";
import { expectToEnd } from "#testing/processes";
import { faulty, idsOf, phaseA, reasonOf } from "../testing/lane.js";

const run = (defines: object, keys: object = {}) => phaseA({ candidate: faulty(defines), ...keys });

describe("the harness catches what data cannot", () => {
  it("finds no fault in the kernel that has none", async () => {
    const result = await run({});
    expect([...idsOf(result, "fail"), ...idsOf(result, "unknown")]).toEqual([]);
    expect(result.figures).toMatchObject({ exact: true, route_maps: "any" });
  });

  it("poisons outputs, so a value left unwritten shows even where it is zero", async () => {
    const result = await run({ SKIP_ZEROS: 1 });
    expect(result.conclusion).toBe("inexact");
    expect(reasonOf(result, "exact_before_timing")).toMatch(/the candidate 5A5A.*never written/);
    expect(result.observations.cards[0]?.timing).toEqual([]);
  });

  it.each([
    ["-1", "before out"],
    ["tokens*hidden", "after out"],
    ["tokens*hidden+hidden-1", "after out"],
  ])("finds a write to out[%s] in the guard band", async (at, band) => {
    const result = await run({ WRITE_AT: at });
    expect(idsOf(result, "fail")).toEqual(["guard_bands"]);
    expect(reasonOf(result, "guard_bands")).toContain(band);
  });

  it("gives a wrong sum to a kernel that reads row -1", async () => {
    expect(idsOf(await run({ READ_ROW_MINUS_ONE: 1 }), "fail")).toEqual(["exact_before_timing"]);
  });

  it("hashes inputs after each call, so a change that the next call undoes is seen", async () => {
    expect(reasonOf(await run({ TOGGLE_INPUT: 1 }), "inputs_unchanged")).toBe(
      "in epoch 0, the candidate changed its input rows",
    );
  });

  it("reuses buffers with new contents", async () => {
    const result = await run({ CACHE_BY_POINTER: 1 });
    expect(idsOf(result, "fail")).toEqual(["exact_before_timing"]);
    expect(result.observations.cards[0]?.mismatches[0]).toMatchObject({ phase: "pre_timing", trial: 1 });
  });

  it("checks the outputs of the timed calls, not those of the warm-up", async () => {
    const result = await run({ IDLE_WHEN_TIMED: 1 });
    expect(idsOf(result, "fail")).toContain("exact_while_timed");
    expect(idsOf(result, "pass")).toEqual(expect.arrayContaining(["exact_before_timing", "exact_after_timing"]));
    expect(result.conclusion).toBe("inexact");
  });

  it("finds damage to any set of buffers, though a block inspects only some", async () => {
    const sizes = {
      corpus: { tokens: 8, topk: 10, hidden: 3072, epochs: 2 },
      timing: { blocks: 4, calls: 17, cycles: 1, warmup_cycles: 0 },
    };
    const result = await run({ WRITE_AT: -1, ONLY_IN_CALL: 2 + 10 }, sizes);
    expect(idsOf(result, "fail")).toEqual(["guard_bands"]);
    expect(reasonOf(result, "guard_bands")).toContain("timed block 1");
  });

  it("checks again after timing", async () => {
    expect(idsOf(await run({ WRONG_AFTER_TIMING: 1 }), "fail")).toEqual(["exact_after_timing"]);
  });
});

describe("exactness", () => {
  it("diagnoses a fused multiply-add", async () => {
    const result = await run({ FUSE: 1 });
    expect(result.headline).toMatch(
      /is not exact: .*epoch \d+, token \d+, column \d+: .*consistent with fused multiply-add/,
    );
    expect(result.warnings).toContainEqual(expect.stringMatching(/^the wrong value in epoch \d+, .*its inputs/));
  });

  it("tests a kernel on all route maps unless it declares the canonical one", async () => {
    expect((await run({ IGNORE_MAP: 1 })).conclusion).toBe("inexact");
    const declared = await phaseA({ candidate: faulty({ IGNORE_MAP: 1 }, { route_maps: "canonical" }) });
    expect(declared.figures).toMatchObject({ exact: true, route_maps: "canonical" });
    expect(declared.headline).toContain("exact on the canonical route map");
  });

  it("compares the arms' NaNs by bits unless told otherwise", async () => {
    expect(reasonOf(await run({ NAN_BITS: 0x7fff }), "exact_before_timing")).toContain("only the bits of NaNs differ");
    expect(idsOf(await run({ NAN_BITS: 0x7fff }, { nan: "class" }), "fail")).toEqual([]);
  });

  it("does not blame the candidate for a wrong control, unless that is the reference", async () => {
    const control = faulty({ FUSE: 1 });
    const result = await run({}, { control });
    expect([idsOf(result, "fail"), result.conclusion]).toEqual([["control_sound"], "unmeasured"]);
    expect((await run({}, { control, reference: "control" })).conclusion).toBe("inexact");
  });
});

describe("a candidate that misbehaves", () => {
  it.each([
    [{ RAISE: "SIGSEGV" }, /^in epoch 0, the candidate crashed with SIGSEGV; its output ends: last words$/],
    [{ CRASH_ON_LOAD: 1 }, /^while loading, the candidate crashed with SIGABRT/],
    [{ EXIT: 1 }, /exited with status 0/],
    [{ HOG: 1 }, /took \d+ MiB of memory, past its limit/],
  ])("fails a gate: %j", async (defines, reason) => {
    const result = await run(defines, { memory_limit: "64MiB" });
    expect([idsOf(result, "fail"), result.conclusion]).toEqual([["candidate_runs"], "candidate_failed"]);
    expect(reasonOf(result, "candidate_runs")).toMatch(reason);
  });

  it("is stopped when it hangs, with the child that it forked", async () => {
    const result = await run({ HANG: 1 }, { timeout: "6s" });
    expect(reasonOf(result, "candidate_runs")).toContain("gave no answer in 6 s");
    const pids = result.observations.cards[0]?.candidate?.output.match(/\d+/g) ?? [];
    expect(pids).toHaveLength(2);
    await expectToEnd(...pids);
  });

  it("fails for printing on stdout, and may print on stderr; both are kept", async () => {
    for (const [stream, failed] of [
      ["stdout", ["quiet"]],
      ["stderr", []],
    ] as const) {
      const result = await run({ PRINT_TO: stream });
      expect(idsOf(result, "fail")).toEqual(failed);
      expect(result.observations.cards[0]?.candidate?.output).toBe("hello from the kernel\n");
    }
  });

  it("is unmeasured, not failed, when its worker is killed from outside", async () => {
    const result = await run({ RAISE: "SIGKILL" });
    expect([idsOf(result, "fail"), result.conclusion]).toEqual([[], "unmeasured"]);
  });
});

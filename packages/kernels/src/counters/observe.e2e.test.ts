import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { overallVerdict } from "@lanegate/core";
import { type CountersSection, type KernelPlan, kernelSectionSchema } from "@lanegate/schema";
import { beforeAll, describe, expect, it, vi } from "vitest";
import { scratchDir } from "#testing/scratch";
import type { Lane } from "../lane/lane.js";
import { prepareLane } from "../lane/prepare.js";
import { judgePhaseB } from "./judge/conclude.js";
import { observePhaseB } from "./observe.js";
import { planPhaseB } from "./plan.js";
import { unitraceReport } from "./testing/legs.js";

const dir = scratchDir();
const CALLS = 3;
let lane: Lane;

beforeAll(async () => {
  const section = kernelSectionSchema.parse({ candidate: "finalize", corpus: { hidden: 64 } });
  lane = await prepareLane({ section, baseDir: dir, cacheDir: dir, profile: "quick", audit: false });
});

/** The plan of the real CPU lane, as if its card were a GPU. */
function planOn(vendor: "intel" | "nvidia", section: CountersSection, changes: Partial<KernelPlan> = {}) {
  const cards = lane.plan.cards.map((card) => ({
    ...card,
    candidate: { ...card.candidate, device: { ...card.candidate.device, kind: "gpu" as const, vendor } },
  }));
  return planPhaseB(section, { ...lane.plan, cards, ...changes });
}

/** Like a profiler, it runs the command that follows its options, and writes its report when that has ended. */
function standIn(lastOption: string, report: string): string {
  const folder = scratchDir();
  writeFileSync(join(folder, "report"), report);
  const script = `#!/bin/sh
case "$1" in --version | --help) echo "stand-in 1.0"; exit ;; esac
while [ "$1" != ${lastOption} ]; do shift; done
report=$2; shift 2
"$@" && sleep 0.2 && cp "$(dirname "$0")/report" "$report"`;
  writeFileSync(join(folder, "profiler"), script, { mode: 0o755 });
  return join(folder, "profiler");
}

async function rehearse(vendor: "intel" | "nvidia", profiler_path: string) {
  const section = { calls: CALLS, profiler_path };
  const [plan, evidenceDir, beforeCandidate] = [planOn(vendor, section), scratchDir(), vi.fn()];
  const observations = await observePhaseB(lane, plan, { section, rehearsal: true, evidenceDir, beforeCandidate });
  expect(beforeCandidate).not.toHaveBeenCalled();
  return { ...judgePhaseB(plan, observations, "rehearsal"), observations, evidenceDir };
}

it("counts the control's two launches a call and the fused kernel's one", async () => {
  const section = { calls: CALLS, mandatory: ["launches" as const] };
  const plan = planPhaseB(section, lane.plan);
  const observations = await observePhaseB(lane, plan, { section, rehearsal: false, evidenceDir: scratchDir() });
  expect(observations.legs.map(({ driver }) => driver.map(({ count }) => count))).toEqual([[3, 3], [3], [3], [3, 3]]);

  const phaseA = { cards: [{ id: "0", timing: { saving_ms: { median: 0.5 } } }] };
  expect(judgePhaseB(plan, observations, phaseA)).toMatchObject({
    conclusion: "faster",
    figures: { banked_saving_ms: 0.5 },
  });
  const misdeclared = { ...plan, cards: [{ ...plan.cards[0], candidate: { launches: 2, geometry: null } }] };
  expect(judgePhaseB(misdeclared, observations, phaseA)).toMatchObject({
    conclusion: "not_proven",
    figures: { banked_saving_ms: null },
  });
  const cutShort = { ...observations, legs: observations.legs.slice(0, 3) };
  expect(judgePhaseB(plan, cutShort, phaseA).conclusion).toBe("unmeasured");
});

describe("a rehearsal under a stand-in profiler", () => {
  const report = (launches: number) => unitraceReport("k[SIMD32 {1; 1; 1} {1; 1; 1}]", Array(launches).fill({}));

  it("waits for the report, and keeps it as evidence", async () => {
    const { gates, evidenceDir } = await rehearse("intel", standIn("--output", report(2 * CALLS)));
    expect(gates.find(({ id }) => id.startsWith("memory_bytes"))).toMatchObject({
      verdict: "pass",
      observed: { control: 1e6 },
    });
    expect(overallVerdict(gates)).toBe("pass");
    expect(readFileSync(join(evidenceDir, "card-0-B2.csv"), "utf8")).toBe(report(2 * CALLS));
  });

  it("does not pass where a counter is missing", async () => {
    const { headline } = await rehearse(
      "intel",
      standIn("--output", report(2 * CALLS).replace("XVE_STALL", "EU_STALL")),
    );
    expect(headline).toBe("stall_share/A1-B1@0 is mandatory; not measured: unitrace cannot count XVE_STALL[%] here");
  });

  it("stops at the first leg where the profiler has no permission", async () => {
    const { gates, headline, observations } = await rehearse(
      "nvidia",
      standIn("--log-file", "==ERROR== ERR_NVGPUCTRPERM\n"),
    );
    expect(overallVerdict(gates)).toBe("unknown");
    expect(headline).toMatch(/ERR_NVGPUCTRPERM.*RestrictProfilingToAdminUsers/);
    expect(observations.legs).toHaveLength(1);
  });

  it("says how to get a profiler that is missing", async () => {
    await expect(rehearse("nvidia", "no-ncu")).rejects.toThrow(/needs ncu: .*no-ncu is no program.*CUDA toolkit/);
  });
});

it.each([
  [{ candidate: { launches: 2 } }, "candidate.launches is 2, but the candidate launches 1 kernel a call"],
  [{ control: { launches: 1 } }, "control.launches is 1, but the control launches 2 kernels a call"],
  [{ candidate: { geometry: { groups: 7, items: 3 } } }, "candidate.geometry is 7 x 3, but the candidate launches"],
])("refuses the expectation %j, which the arm's own launches rule out", (expected, message) => {
  expect(() => planPhaseB({ expect: expected }, lane.plan)).toThrow(message);
});

it("holds OpenCL on Intel to what the driver tells, and says what that leaves out", () => {
  const plan = planOn("intel", {}, { candidate: { ...lane.plan.candidate, backend: "opencl" } });
  expect(plan.cards[0]).toMatchObject({ profiler: null, mandatory: ["calls", "launches", "geometry", "spills"] });
  expect(judgePhaseB(plan, { schema_version: 1, legs: [] }, "rehearsal").warnings).toEqual([
    expect.stringContaining("memory_bytes and cache_bytes cannot be measured"),
  ]);
});

it("refuses at once what only the candidate makes unmeasurable", () => {
  const on = (backend: "opencl" | "torch") => ({ candidate: { ...lane.plan.candidate, backend } });
  expect(() => planOn("nvidia", {}, on("opencl"))).toThrow("cannot profile OpenCL");
  expect(() => planPhaseB({ mandatory: ["launches"] }, { ...lane.plan, ...on("torch") })).toThrow("cannot be measured");
});

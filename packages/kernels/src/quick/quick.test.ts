import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { corpusSpec } from "@lanegate/fixtures";
import { type KernelTiming, kernelFiguresSchema } from "@lanegate/schema";
import { describe, expect, it } from "vitest";
import { scratchDir } from "#testing/scratch";
import { blindSpotsOf } from "../judge/blind-spots.js";
import { EXAMPLES, faulty, idsOf, phaseA, small, WHERE } from "../testing/lane.js";
import { benchKernel, benchLane } from "./bench.js";
import { checkKernel } from "./check.js";
import { prepareQuickly } from "./common.js";
import { rateCard, rateWarnings } from "./limits.js";
import { tuneKernel } from "./tune.js";

describe("check", () => {
  it("counts the wrong values of all epochs, and explains the first", async () => {
    const result = await checkKernel(small({ candidate: faulty({ WRONG_AFTER: 4 }) }), WHERE);
    expect(idsOf(result, "fail")).toEqual(["exact"]);
    expect(result.mismatches[0]).toMatchObject({
      trial: 2,
      index: [0, 0],
      differing_values: 1,
      differing_values_in_all: 14,
    });
  });

  it("warns of NaN bits on which a campaign would fail", async () => {
    const result = await checkKernel(small({ candidate: faulty({ NAN_BITS: 0x7fff }) }), {
      ...WHERE,
      withControl: true,
    });
    expect([result.verdict, result.warnings]).toEqual([
      "pass",
      [expect.stringContaining("`nan: class`"), expect.stringContaining("16 epochs cannot hold every witness")],
    ]);
  });

  it.each([
    [{}, {}, []],
    [{ recipe: "laguna-m8-v1" }, {}, ["cannot see a fused multiply-add"]],
    [{ epochs: 8 }, {}, ["8 epochs cannot hold every witness"]],
    [{}, { scale: 3 }, []],
    [{}, { scale: 3, op: "gather-finalize" }, ["for the scale 2.5, so it may miss a wrong rounding at 3"]],
  ])("says what a pass on the corpus %j does not show of %j", (corpus, gather, words) => {
    const plan = {
      gather: { op: "gather", scale: 2.5, ...gather },
      workload: { identity: { spec: corpusSpec(corpus) } },
    };
    expect(blindSpotsOf(plan)).toEqual(words.map((each) => expect.stringContaining(each)));
  });

  it("does not take one wrong value for proof of a cause", async () => {
    const corpus = { tokens: 2, topk: 10, hidden: 1, epochs: 64 };
    const kernel = join(scratchDir(), "fused.c");
    const source = readFileSync(join(EXAMPLES, "gather.c"), "utf8");
    writeFileSync(
      kernel,
      source.replace(
        /sum\[at\] \+= (.*) \* (.*);/,
        "sum[at] = slot == 7 ? __builtin_fmaf($1, $2, sum[at]) : sum[at] + $1 * $2;",
      ),
    );
    const { diagnoses } = await checkKernel(small({ candidate: kernel, corpus }), WHERE);
    expect(diagnoses[0].slice(1, -1)).toEqual([
      expect.stringMatching(/^too few wrong values to tell the cause: \d+ faults/),
    ]);
  });
});

describe("bench", () => {
  it("gives warm and cold times beside the device's limits", async () => {
    const { verdict, cards } = await benchKernel(
      small({ control: faulty({ PASSES: 1000 }), candidate: "sharded" }),
      WHERE,
    );
    expect(verdict).toBe("pass");
    expect(cards[0]?.warm.ratio.median).toBeGreaterThan(2);
    expect(cards[0]?.rates.map(({ cache, arm }) => `${cache} ${arm}`)).toEqual([
      "warm control",
      "warm candidate",
      "cold control",
      "cold candidate",
    ]);
    expect(cards[0]?.launch_floor_ms).toBeGreaterThan(0);
    expect(cards[0]?.peak_bytes_per_second).toBeGreaterThan(1e7);
  });

  it("calls no kernel faster on too few blocks", async () => {
    const keys = {
      control: faulty({ PASSES: 1000 }),
      candidate: "sharded",
      timing: { blocks: 1, calls: 2, cycles: 1 },
    };
    const lane = await prepareQuickly(small(keys), WHERE);
    expect((await benchLane(lane, { epochs: 1, limits: false })).headline).toMatch(/sharded needs more blocks/);
  });

  it("times no wrong kernel", async () => {
    expect(await benchKernel(small({ candidate: faulty({ FUSE: 1 }) }), WHERE)).toMatchObject({
      verdict: "fail",
      cards: [],
    });
  });

  it("warns when launches hide a kernel, or a cold time beats memory", async () => {
    const { plan, figures } = await phaseA({ candidate: "sharded" });
    const timing = {
      ...kernelFiguresSchema.parse(figures).cards[0]?.timing,
      control_ms: 1,
      candidate_ms: 0.1,
    } as KernelTiming;
    const cycleBytes = 2 * (3 * 37 * 2 + 12 * 37 * 2 + 12 * 4 + 12 * 4);
    const warningsAt = (launch_floor_ms: number, peakCyclesPerMs: number) => {
      const limits = { cold: timing, launch_floor_ms, peak_bytes_per_second: 1000 * cycleBytes * peakCyclesPerMs };
      return rateWarnings(plan, rateCard(plan, { id: "0", device: "", warm: timing }, limits));
    };
    expect(warningsAt(0.05, 10)).toEqual([]);
    expect(warningsAt(0.09, 10)).toEqual([expect.stringContaining("launch overhead hides the candidate")]);
    expect(warningsAt(0.05, 5)).toEqual([
      expect.stringContaining("the candidate is faster than memory allows (200% of the peak, cold)"),
    ]);
  });
});

describe("tune", () => {
  it("drops variants that are inexact or do not build, and picks the fastest of the rest", async () => {
    const tried: string[] = [];
    const onAttempt = async ({ sha256 }: { sha256: string }) => ({ conclude: async () => void tried.push(sha256) });
    const result = await tuneKernel(small({ candidate: faulty(), tune: { PASSES: [0, 1000, 1], FUSE: [1, 0] } }), {
      ...WHERE,
      onAttempt,
    });
    expect(result.variants.map(({ outcome }) => outcome)).toEqual([
      "timed",
      "timed",
      "invalid",
      "invalid",
      "inexact",
      "inexact",
    ]);
    expect(result.winner?.defines).toEqual({ PASSES: 1, FUSE: 0 });
    expect(new Set(tried).size).toBe(5);
  });

  it("sweeps a built-in kernel, and times two spellings of one variant once", async () => {
    const { variants, warnings } = await tuneKernel(
      small({
        candidate: "tuned",
        tune: { vector_bits: [128, "128", 100] },
        timing: { blocks: 2, calls: 2, cycles: 1 },
      }),
      WHERE,
    );
    expect(variants.map(({ defines, outcome }) => [defines.vector_bits, outcome])).toEqual([
      [128, "timed"],
      [100, "invalid"],
    ]);
    expect(warnings).toContainEqual(expect.stringContaining("16 epochs cannot hold every witness"));
  });

  it("stops at once at a fault that no variant can cure", async () => {
    const tried: unknown[] = [];
    const options = { ...WHERE, devices: ["7"], onProgress: (progress: unknown) => void tried.push(progress) };
    await expect(tuneKernel(small({ candidate: "tuned" }), options)).rejects.toMatchObject({ code: "unknown_device" });
    expect(tried).toHaveLength(1);
  });

  it("fails when no variant is exact, and refuses a kernel with nothing to sweep", async () => {
    expect(await tuneKernel(small({ candidate: faulty(), tune: { FUSE: [1] } }), WHERE)).toMatchObject({
      verdict: "fail",
      winner: null,
    });
    await expect(tuneKernel(small({ candidate: faulty() }), WHERE)).rejects.toMatchObject({ code: "nothing_to_tune" });
    await expect(tuneKernel(small({ candidate: "tunde" }), WHERE)).rejects.toThrow("did you mean `tuned`?");
  });
});

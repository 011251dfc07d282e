import { type KernelTiming, kernelFiguresSchema } from "@lanegate/schema";
import { describe, expect, it } from "vitest";
import { faulty, phaseA, small, WHERE } from "../testing/lane.js";
import { benchKernel, benchLane } from "./bench.js";
import { prepareQuickly } from "./common.js";
import { rateCard, rateWarnings } from "./limits.js";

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

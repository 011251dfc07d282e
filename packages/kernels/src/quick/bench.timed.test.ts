import { describe, expect, it } from "vitest";
import { faulty, small, WHERE } from "../testing/lane.js";
import { benchKernel, benchLane } from "./bench.js";
import { prepareQuickly } from "./common.js";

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
});

import { describe, expect, it } from "vitest";
import { faulty, small, WHERE } from "../testing/lane.js";
import { tuneKernel } from "./tune.js";

describe("tune", () => {
  it("drops variants that are inexact or do not build, and picks the fastest of the rest", async () => {
    const tried: string[] = [];
    const told: unknown[] = [];
    const onAttempt = async ({ sha256 }: { sha256: string }) => ({ conclude: async () => void tried.push(sha256) });
    const result = await tuneKernel(small({ candidate: faulty(), tune: { PASSES: [0, 1000, 1], FUSE: [1, 0] } }), {
      ...WHERE,
      onAttempt,
      onVariant: (variant) => told.push(variant),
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
    expect(new Set(told)).toEqual(new Set(result.variants));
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

  it("warns of a macro that the kernel never names", async () => {
    const { warnings } = await tuneKernel(small({ candidate: faulty(), tune: { PASESS: [1], FUSE: [1] } }), WHERE);
    expect(warnings).toEqual([expect.stringMatching(/^`PASESS` was not found in .*did you mean `PASSES`\?$/)]);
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

import { expect, it } from "vitest";
import { llamaCommand } from "#testing/llama";
import { scratchDir } from "#testing/scratch";
import { describeWithSmolLm2, SMOLLM2 } from "#testing/smollm2";
import { compareEndpoints } from "./compare.js";

const server = (...flags: string[]) => ({
  command: llamaCommand(SMOLLM2.q4_0, "{port}", "--no-warmup", "-fit", "off", ...flags),
});
const SMALL = { prompt: 48, output: 6, repeats: 1, quality: "off", rounds: 12 };

describeWithSmolLm2("the speed of SmolLM2 on llama-server", () => {
  it("has a faster prefill with -ub 512 than with -ub 1", { timeout: 400_000 }, async () => {
    const settings = { ...SMALL, goal: "prefill", hold: "first-token" };
    const result = await compareEndpoints({
      control: server("-ub", "1"),
      candidate: server("-ub", "512"),
      settings,
      outDir: scratchDir(),
    });
    console.info(result.rounds, result.headline);
    expect(result, result.headline).toMatchObject({ verdict: "pass", answer: "faster" });
  });

  // The margin is wide, since a shared machine's speed swings and a round here is one short request.
  it("is no worse than itself", { timeout: 400_000 }, async () => {
    const settings = { ...SMALL, margin: 60, min_gain: 20, together: true };
    const result = await compareEndpoints({ control: server(), candidate: server(), settings, outDir: scratchDir() });
    console.info(result.rounds, result.headline);
    expect(result, result.headline).toMatchObject({ verdict: "pass", answer: "no worse" });
  });
});

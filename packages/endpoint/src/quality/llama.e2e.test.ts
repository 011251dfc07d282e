import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { overallVerdict } from "@lanegate/core";
import { runProgram } from "@lanegate/host";
import { beforeAll, expect, it } from "vitest";
import { llamaCommand } from "#testing/llama";
import { scratchDir } from "#testing/scratch";
import { describeWithSmolLm2, SMOLLM2 } from "#testing/smollm2";
import { withLoadServer } from "../load/server.js";
import { render } from "../load/target.js";
import { examineAgainst, recordReference } from "./examine.js";
import { judgeQuality } from "./judge.js";

const PROMPTS = ["Tell a story about a night train.", "Why are there tides?"].map((prompt) => ({
  id: prompt,
  prompt,
  expect: null,
}));

const on = (model: string, flags: string[], work) =>
  withLoadServer({ command: llamaCommand(model, "{port}", "--no-warmup", ...flags) }, {}, ({ use }) => use(work));

describeWithSmolLm2("the quality of SmolLM2 on llama-server", () => {
  let [reference, prompts] = [undefined, []];
  beforeAll(async () => {
    await on(SMOLLM2.f16, ["-fa", "on"], async (target) => {
      reference = await recordReference(target, { prompts: PROMPTS, tokens: 32, depth: 0 });
      prompts = await Promise.all(PROMPTS.map(({ prompt }) => render(target, prompt)));
    });
  });
  const judged = async (model: string, flags: string[], level: string) =>
    judgeQuality(reference, await on(model, flags, (target) => examineAgainst(target, reference)), level);

  it("is the same with flash attention off", async () => {
    const { gates, figures } = await judged(SMOLLM2.f16, ["-fa", "off"], "same");
    expect(overallVerdict(gates)).toBe("pass");
    expect(figures.short.kl.value).toBeGreaterThan(0);
  });

  it("is not close in Q4_0, by as much as llama-perplexity finds on the same text", async () => {
    const { gates, figures } = await judged(SMOLLM2.q4_0, ["-fa", "on"], "close");
    expect(gates.find(({ id }) => id === "drift").verdict).toBe("fail");

    // It scores the second half of each chunk, which is about where each answer lies, and wants two chunks or more.
    const texts = reference.entries.map(
      ({ steps }, at) => prompts[at].text + steps.map(([first]) => first.text).join(""),
    );
    const dir = scratchDir();
    writeFileSync(join(dir, "text"), texts.map((text) => text.replace(/<\|im_\w+\|>/g, "#")).join(""));
    const perplexity = (model: string, ...flags: string[]) =>
      runProgram(
        [
          "llama-perplexity",
          "-m",
          model,
          ..."-t 1 -c 64 -b 64 --no-warmup --kl-divergence-base base".split(" "),
          ...flags,
        ],
        { cwd: dir, timeoutMs: 170_000 },
      );
    await perplexity(SMOLLM2.f16, "-f", "text");
    const { stdout, stderr } = await perplexity(SMOLLM2.q4_0, "--kl-divergence");
    // Its table has running means, each with its error: perplexity, their ratio, then KL.
    const lastRow = (stdout + stderr).split("\n").findLast((line) => line.split("±").length > 5) ?? "";
    const theirs = Number(lastRow.match(/[\d.]+(?= +±)/g)?.[2]);
    console.info(`KL ${figures.short.kl.value}, and by llama-perplexity ${theirs}`);
    expect(Math.abs(Math.log2(figures.short.kl.value / theirs)), stdout + stderr.slice(-1500)).toBeLessThan(1);
  });
});

import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { overallVerdict } from "@lanegate/core";
import { describe, expect, it, onTestFinished } from "vitest";
import { scratchDir } from "#testing/scratch";
import { createClient } from "../client/client.js";
import { openLoadTarget } from "../load/target.js";
import { createScriptedServer } from "../testing/scripted-server.mjs";
import { expectedAnswerOf } from "./answers.js";
import { klDivergence } from "./drift.js";
import { examineAgainst, recordReference } from "./examine.js";
import { judgeQuality } from "./judge.js";
import { loadQualityPrompts } from "./prompts.js";

async function open(flags: object) {
  const server = createScriptedServer(flags).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  return openLoadTarget(createClient(`127.0.0.1:${server.address().port}`));
}

const TEST = {
  prompts: ["a", "b c", "d e f"].map((prompt) => ({ id: prompt, prompt, expect: null })),
  tokens: 6,
  depth: 300,
};

async function judged(control: object, candidate: object, level = "same") {
  const reference = await recordReference(await open(control), TEST);
  const { gates, figures } = judgeQuality(reference, await examineAgainst(await open(candidate), reference), level);
  return {
    ...figures,
    reference,
    verdict: overallVerdict(gates),
    gates: Object.fromEntries(gates.map((gate) => [gate.id, gate])),
  };
}

describe("quality against a reference", () => {
  it.each(["vllm", "sglang"])("has the true KL divergence on %s, short and at depth", async (engine) => {
    const result = await judged({ engine }, { engine, lean: 0.1 });
    const kl = 0.7 * Math.log(0.7 / 0.6) + 0.2 * Math.log(0.2 / 0.3);
    expect([result.short.kl.value, result.deep.kl.value]).toEqual([expect.closeTo(kl, 5), expect.closeTo(kl, 5)]);
    expect(result).toMatchObject({ verdict: "fail", level: "close", short: { steps: 18, top1: { value: 1 } } });
    expect(result.reference.document.split(" ").length).toBeCloseTo(300, -1);
  });

  it("is exact for the same model on another engine", async () => {
    expect(await judged({ engine: "sglang" }, {}, "exact")).toMatchObject({ verdict: "pass", level: "exact" });
  });

  it("shows where the text parts", async () => {
    const { divergences, level } = await judged({}, { lean: 0.4 }, "close");
    expect(level).toBe("different");
    expect(divergences[0]).toMatchObject({
      shared: " w1",
      control: expect.stringMatching(/^0 w20/),
      candidate: expect.stringMatching(/^1 w21/),
    });
  });

  it("fails a server whose text leaves its own probabilities", async () => {
    const { gates } = await judged({ engine: "sglang" }, { engine: "sglang", sample: 2 }, "close");
    expect([gates.drift.verdict, gates.text.verdict]).toEqual(["pass", "fail"]);
  });

  it("fails a server that forgets", async () => {
    const { recall } = (await judged({}, { forget: "Tobias" }, "close")).gates;
    expect(recall).toMatchObject({ verdict: "fail", reason: expect.stringMatching(/2 of 3 .* lost recall-middle/) });
  });

  it("is unknown without log-probabilities, with a way on that works", async () => {
    const { verdict, gates } = await judged({}, { logprobs: false });
    expect([verdict, gates.drift.reason]).toEqual(["unknown", expect.stringContaining("--quality exact")]);
    expect((await judged({}, { logprobs: false }, "exact")).verdict).toBe("pass");
  });

  it("is unknown at a depth that does not fit", async () => {
    const { verdict, gates } = await judged({}, { context: 200 });
    expect([verdict, gates.text.reason]).toEqual(["unknown", expect.stringContaining("--quality-depth")]);
  });
});

it("finds lists with no token in common far apart", () => {
  const list = (first: number) => [0.9, 0.05].map((p, at) => ({ id: first + at, text: null, logprob: Math.log(p) }));
  expect(klDivergence([list(0), list(0)])).toBe(0);
  expect(klDivergence([list(0), list(5)])).toBeGreaterThan(2);
});

it.each([
  ["It is PARIS.", "paris", true],
  ["It is 42.", "4", false],
  ["It is Côte d'Ivoire", "Côte d’Ivoire.", true],
  ["**4**", "4", true],
  ["in New\nYork", "new york", true],
  ["答案是北京。", "北京", true],
])("looks in %j for %j", (answer, wanted, found) => {
  const entry = { id: "a", prompt: "", deep: false, steps: [], expect: [wanted], answer };
  expect(expectedAnswerOf([entry, entry])?.candidate).toBe(found);
});

it("reads prompts with and without expected answers", async () => {
  const file = join(scratchDir(), "prompts.yaml");
  writeFileSync(file, "- Tell a story\n- {id: sum, prompt: 'What is 2+2?', expect: [4, four, 4.00, true]}\n");
  expect(await loadQualityPrompts(file)).toEqual([
    { id: "prompt-1", prompt: "Tell a story", expect: null },
    { id: "sum", prompt: "What is 2+2?", expect: ["4", "four", "4.00", "true"] },
  ]);
});

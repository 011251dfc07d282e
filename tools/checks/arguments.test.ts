import * as campaign from "@lanegate/campaign";
import * as stats from "@lanegate/core/stats";
import * as fixtures from "@lanegate/fixtures";
import * as kernels from "@lanegate/kernels";
import * as preflight from "@lanegate/preflight";
import * as schema from "@lanegate/schema";
import * as host from "@lanegate/schema/host";
import * as stages from "@lanegate/stages";
import * as xpuSmi from "@lanegate/xpu-smi";
import { describe, expect, it } from "vitest";

/** Any value is a right first argument for these, or one with an answer. */
const TAKE_ANYTHING = `canonicalJson counted errorCodeOf expandHome grouped isLoopbackUrl messageOf showsRandomWeights
  unreadableFile verdictOf convertRate`.split(/\s+/);

describe.each(Object.entries({ campaign, fixtures, host, kernels, preflight, schema, stages, stats, xpuSmi }))(
  "%s",
  (_name, exported) => {
    const functions = Object.entries(exported).filter(
      ([name, value]) => typeof value === "function" && /^[a-z]/.test(name) && !TAKE_ANYTHING.includes(name),
    );
    it.each(functions)("%s names a wrong argument", async (_function, call) => {
      for (const wrong of [null, true]) {
        const outcome = await (async () => {
          const result = await call(wrong, wrong, wrong);
          await result?.next?.();
        })().catch((error) => error);
        expect(outcome, String(wrong)).toMatchObject({ code: expect.stringMatching(/^[a-z_]+$/) });
      }
    });
  },
);

it.each([
  [() => fixtures.corpusSpec({ top_k: 4 }), "did you mean `topk`?"],
  [() => fixtures.generateCorpus("unused", { hidden_size: 64 }), "unknown key `hidden_size`"],
  [() => fixtures.auditCorpus("unused", { detecton: false }), "did you mean `detection`?"],
  [() => preflight.planPreflight({ idel: 0 }), "did you mean `idle`?"],
  [() => preflight.observePreflight(preflight.planPreflight(), { cards: "0" }), "request.cards: expected array"],
  [() => stages.verifyCampaign("unused", { expected: "0" }), "did you mean `expect`?"],
  [() => stages.runCampaign("unused", { workDir: "a" }), "unknown key `workDir`"],
  [() => stages.writeDemoModel("unused", { layer: 3 }), "did you mean `layers`?"],
])("refuses %s", async (call, words) => {
  await expect((async () => call())()).rejects.toMatchObject({
    code: "bad_argument",
    message: expect.stringContaining(words),
  });
});

import { showsRandomWeights } from "@lanegate/schema";
import { z } from "zod";
import type { ServerEngine } from "./engine.js";
import { generic } from "./generic.js";
import { askRoute, countMessages, idsOf, optional, runRoute, textOf } from "./routes.js";

const propsSchema = z.object({
  build_info: optional(z.string()),
  chat_template: optional(z.string()),
  model_path: optional(z.string()),
  total_slots: optional(z.int().positive()),
  default_generation_settings: optional(z.object({ n_ctx: z.int().positive() })),
});

const topSchema = z.array(z.object({ id: z.int(), token: z.string(), logprob: z.number() })).min(1);
const completionSchema = z.object({
  completion_probabilities: optional(z.array(z.object({ top_logprobs: topSchema }))),
  stop_type: optional(z.string()),
});

/** In router mode every route needs the model. A server with one model ignores it. */
function forModel(path: string, model: string): string {
  return `${path}?model=${encodeURIComponent(model)}`;
}

export const llama: ServerEngine = {
  ...generic,
  name: "llama-server",
  owner: "llamacpp",
  recordName: "llama.cpp",
  metricsPrefix: "llamacpp:",
  metricsPath: (model) => forModel("/metrics", model),
  counters: { generated: "llamacpp:tokens_predicted_total" },
  coldFields: () => ({ cache_prompt: false }),

  async describe(at) {
    const props = await askRoute(at, propsSchema, forModel("/props", at.model));
    return {
      version: props?.build_info ?? null,
      contextTokens: props?.default_generation_settings?.n_ctx ?? null,
      slots: props?.total_slots ?? null,
      randomWeights: showsRandomWeights([props?.model_path, props?.chat_template].join(" ")),
    };
  },

  async tokenize(at, chat) {
    const text = (await askRoute(at, z.object({ prompt: z.string() }), "/apply-template", chat))?.prompt;
    if (text === undefined) return countMessages(at, chat);
    const body = { content: text, add_special: true, parse_special: true };
    const ids = (await askRoute(at, z.object({ tokens: z.array(z.int()).min(1) }), "/tokenize", body))?.tokens;
    return ids === undefined ? null : { count: ids.length, ids, text };
  },

  async predict(at, request) {
    const prompt = idsOf(request) ?? textOf(request);
    if (prompt === null) return null;
    const body = { prompt, n_predict: 1, temperature: 0, n_probs: request.topTokens, cache_prompt: !request.fresh };
    const first = await runRoute(at, completionSchema, "/completion", body);
    // A token that ends inside a character comes with no list. Forcing a whole one leaves the list as it was.
    const reply = first?.completion_probabilities?.length
      ? first
      : await runRoute(at, completionSchema, "/completion", { ...body, logit_bias: [["a", 100]] });
    const top = reply?.completion_probabilities?.[0]?.top_logprobs;
    if (top === undefined) return null;
    return {
      top: top.map(({ id, token, logprob }) => ({ id, text: token, logprob })),
      ends: first?.stop_type === "eos",
    };
  },
};

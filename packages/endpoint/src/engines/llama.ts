import { showsRandomWeights } from "@lanegate/schema";
import { z } from "zod";
import { statusError } from "../client/client.js";
import type { ServerEngine } from "./engine.js";
import { generic } from "./generic.js";
import { askRoute, countMessages, idsOf, optional, runRoute, textOf, whileLoading } from "./routes.js";

const propsSchema = z.object({
  build_info: optional(z.string()),
  chat_template: optional(z.string()),
  model_path: optional(z.string()),
  total_slots: optional(z.int().positive()),
  default_generation_settings: optional(z.object({ n_ctx: z.int().positive() })),
});

const templatedSchema = z.object({ prompt: z.string() });
const topSchema = z.array(z.object({ id: z.int(), token: z.string(), logprob: z.number() })).min(1);
const completionSchema = z.object({
  completion_probabilities: optional(z.array(z.object({ top_logprobs: topSchema }))),
  stop_type: optional(z.string()),
});

/** In router mode every route needs the model. */
function forModel(path: string, model: string): string {
  return `${path}?model=${encodeURIComponent(model)}`;
}

export const llama: ServerEngine = {
  ...generic,
  name: "llama-server",
  owner: "llamacpp",
  recordName: "llama.cpp",
  metricsPrefix: "llamacpp:",
  counters: { generated: "llamacpp:tokens_predicted_total" },
  coldFields: () => ({ cache_prompt: false }),

  /** Its chat route gives ids only with logprobs, which slow every token. */
  async chatForIds({ client, options }, body) {
    const reply = await client.post("/apply-template", body, options);
    if (reply.status === 404) return null;
    const templated = templatedSchema.safeParse(reply.json).data;
    if (templated === undefined) throw statusError(`${client.url}/apply-template`, reply);
    const { messages: _messages, max_tokens, ...rest } = body;
    const native = { ...rest, ...templated, n_predict: max_tokens, return_tokens: true, stream: true };
    return client.stream("/completion", native, options);
  },

  async describe(at) {
    const own = await askRoute(at, propsSchema, "/props");
    const isRouter = !own?.default_generation_settings;
    const routed = isRouter ? await askRoute(whileLoading(at), propsSchema, forModel("/props", at.model)) : undefined;
    const props = routed ?? own;
    return {
      ...(routed && { metricsPath: forModel("/metrics", at.model) }),
      version: props?.build_info ?? null,
      contextTokens: props?.default_generation_settings?.n_ctx ?? null,
      slots: props?.total_slots ?? null,
      randomWeights: showsRandomWeights([props?.model_path, props?.chat_template].join(" ")),
    };
  },

  async tokenize(at, chat) {
    const text = (await askRoute(at, templatedSchema, "/apply-template", chat))?.prompt;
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

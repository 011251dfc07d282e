import { z } from "zod";
import type { ModelAddress, ServerEngine } from "./engine.js";
import { generic, NO_FACTS } from "./generic.js";
import { askRoute, optional, plainMessages, runRoute, textOf, whileLoading } from "./routes.js";

const loadedSchema = z.object({
  models: z.array(z.object({ name: z.string(), context_length: optional(z.int().positive()) })),
});
const renderedSchema = z.object({ _debug_info: z.object({ rendered_template: z.string().min(1) }) });
const topSchema = z.array(z.object({ token: z.string(), logprob: z.number() })).min(1);
const generatedSchema = z.object({
  done_reason: optional(z.string()),
  logprobs: optional(z.array(z.object({ top_logprobs: topSchema }))),
});

/** Only Ollama answers here. Its `owned_by` is whoever published the model. */
export async function ollamaVersion(at: ModelAddress): Promise<string | null> {
  return (await askRoute(at, z.strictObject({ version: z.string() }), "/api/version"))?.version ?? null;
}

export const ollama: ServerEngine = {
  ...generic,
  name: "ollama",
  recordName: "ollama",
  alwaysCaches: true,
  chatFields: { seed: 1, reasoning_effort: "none" },
  fullLengthFields: {},

  async load(at) {
    // With no prompt, this route only loads.
    await runRoute(whileLoading(at), z.unknown(), "/api/generate", { stream: false });
  },

  async describe(at) {
    // It lists a model's context only while the model is loaded.
    const loaded = (await askRoute(at, loadedSchema, "/api/ps"))?.models;
    const model = loaded?.find(({ name }) => name === at.model || name === `${at.model}:latest`);
    return { ...NO_FACTS, version: await ollamaVersion(at), contextTokens: model?.context_length ?? null };
  },

  /** It has no tokenizer route, so this gives the text alone. */
  async tokenize(at, chat) {
    const body = { messages: plainMessages(chat), stream: false, think: false, _debug_render_only: true };
    const reply = await askRoute(at, renderedSchema, "/api/chat", body);
    return reply ? { count: null, ids: null, text: reply._debug_info.rendered_template } : null;
  },

  async predict(at, request) {
    const prompt = textOf(request);
    if (prompt === null) return null;
    const reply = await runRoute(at, generatedSchema, "/api/generate", {
      prompt,
      raw: true,
      stream: false,
      logprobs: true,
      top_logprobs: request.topTokens,
      options: { num_predict: 1, temperature: 0, repeat_penalty: 1 },
    });
    if (reply === undefined) return null;
    // The end of an answer, and a part of a character, come with no list.
    const top = reply.logprobs?.[0]?.top_logprobs.map(({ token, logprob }) => ({ id: null, text: token, logprob }));
    return { top: top ?? [], ends: reply.done_reason === "stop" };
  },
};

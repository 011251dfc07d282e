import type { EngineFacts, ServerEngine } from "./engine.js";

export const NO_FACTS: EngineFacts = { version: null, contextTokens: null, slots: null, randomWeights: false };
export const NO_THINKING = { chat_template_kwargs: { enable_thinking: false } };

/** Any other OpenAI-style server, and what the known engines do unless they say otherwise. */
export const generic: ServerEngine = {
  name: "generic",
  owner: null,
  recordName: "other",
  metricsPrefix: null,
  metricsPath: () => "/metrics",
  counters: {},
  cacheReportFlag: null,
  coldFields: () => ({}),
  chatFields: { seed: 1, ...NO_THINKING, return_token_ids: true },
  fullLengthFields: { ignore_eos: true },
  describe: async () => NO_FACTS,
  tokenize: async () => null,
};

import { z } from "zod";
import type { EngineFacts, ServerEngine } from "./engine.js";

export const NO_FACTS: EngineFacts = { version: null, contextTokens: null, slots: null, randomWeights: false };
export const NO_THINKING = { chat_template_kwargs: { enable_thinking: false } };
export const RUNNING_TOTALS = { stream_options: { continuous_usage_stats: true } };

const draftSchema = z.object({ draft_n: z.int().positive(), draft_n_accepted: z.int().nonnegative() });

/** Any other OpenAI-style server, and what the known engines do unless they say otherwise. */
export const generic: ServerEngine = {
  name: "generic",
  owner: null,
  recordName: "other",
  metricsPrefix: null,
  counters: {},
  cacheReportFlag: null,
  coldFields: () => ({}),
  alwaysCaches: false,
  countFields: {},
  readAnswer({ fields }) {
    const draft = draftSchema.safeParse(fields.timings).data;
    return draft === undefined ? {} : { draft: { drafted: draft.draft_n, accepted: draft.draft_n_accepted } };
  },
  chatFields: { seed: 1, ...NO_THINKING, return_token_ids: true },
  fullLengthFields: { ignore_eos: true },
  describe: async () => NO_FACTS,
  tokenize: async () => null,
};

import { z } from "zod";
import type { ServerEngine } from "./engine.js";
import { generic, NO_FACTS, NO_THINKING, RUNNING_TOTALS } from "./generic.js";
import { askRoute, idsOf, optional, runRoute, saltedCache, tokenizeMessages } from "./routes.js";

// The reply also holds every launch argument, the API key among them. Only these are read.
const infoSchema = z.object({
  version: optional(z.string()),
  load_format: optional(z.string()),
  speculative_algorithm: optional(z.string()),
});

const extensionSchema = z.object({
  output_ids: optional(z.array(z.array(z.int()))),
  spec_tokens_details: optional(
    z.object({ spec_num_proposed_drafts: z.int().positive(), spec_num_correct_drafts: z.int().nonnegative() }),
  ),
});

const generatedSchema = z.object({
  meta_info: z.object({
    finish_reason: optional(z.object({ type: z.string() })),
    output_top_logprobs: z.array(z.array(z.tuple([z.number(), z.int(), z.string().nullable()])).min(1)),
  }),
});

export const sglang: ServerEngine = {
  ...generic,
  name: "sglang",
  owner: "sglang",
  recordName: "sglang",
  metricsPrefix: "sglang:",
  counters: { generated: "sglang:generation_tokens_total" },
  cacheReportFlag: "--enable-cache-report",
  coldFields: saltedCache,
  countFields: { ...RUNNING_TOTALS, return_spec_tokens_details: true },
  // It refuses `return_token_ids` in a streamed chat.
  chatFields: { seed: 1, ...NO_THINKING, return_output_ids_in_sglext: true },
  tokenize: tokenizeMessages,

  readAnswer({ fields }) {
    const { output_ids: ids, spec_tokens_details: spec } = extensionSchema.safeParse(fields.sglext).data ?? {};
    return {
      ...(ids?.[0] && { token_ids: ids[0] }),
      ...(spec && { draft: { drafted: spec.spec_num_proposed_drafts, accepted: spec.spec_num_correct_drafts } }),
    };
  },

  async describe(at) {
    const info =
      (await askRoute(at, infoSchema, "/server_info")) ?? (await askRoute(at, infoSchema, "/get_server_info"));
    return {
      ...NO_FACTS,
      version: info?.version ?? null,
      randomWeights: info?.load_format === "dummy",
      speculates: Boolean(info?.speculative_algorithm),
    };
  },

  async predict(at, request) {
    const ids = idsOf(request);
    if (ids === null) return null;
    const reply = await runRoute(at, generatedSchema, "/generate", {
      input_ids: ids,
      sampling_params: { max_new_tokens: 1, temperature: 0 },
      return_logprob: true,
      top_logprobs_num: request.topTokens,
      return_text_in_logprobs: true,
    });
    const top = reply?.meta_info.output_top_logprobs[0]?.map(([logprob, id, text]) => ({ id, text, logprob }));
    return top === undefined ? null : { top, ends: reply?.meta_info.finish_reason?.type === "stop" };
  },
};

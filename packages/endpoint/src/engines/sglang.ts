import { z } from "zod";
import type { ServerEngine } from "./engine.js";
import { generic, NO_FACTS, NO_THINKING } from "./generic.js";
import { askRoute, idsOf, optional, runRoute, saltedCache, tokenizeMessages } from "./routes.js";

// The reply also holds every launch argument, the API key among them. Only these are read.
const infoSchema = z.object({ version: optional(z.string()), load_format: optional(z.string()) });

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
  // It refuses a streamed chat that asks for ids.
  chatFields: { seed: 1, ...NO_THINKING },
  tokenize: tokenizeMessages,

  async describe(at) {
    const info =
      (await askRoute(at, infoSchema, "/server_info")) ?? (await askRoute(at, infoSchema, "/get_server_info"));
    return { ...NO_FACTS, version: info?.version ?? null, randomWeights: info?.load_format === "dummy" };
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

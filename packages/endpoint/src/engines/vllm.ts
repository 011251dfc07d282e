import { z } from "zod";
import type { ServerEngine } from "./engine.js";
import { generic, NO_FACTS, RUNNING_TOTALS } from "./generic.js";
import { askRoute, idsOf, optional, runRoute, saltedCache, tokenizeMessages } from "./routes.js";

const ID_PREFIX = "token_id:";
const listSchema = z.record(z.string().regex(/^token_id:\d+$/), z.number());
const completionSchema = z.object({
  choices: z.array(
    z.object({ finish_reason: optional(z.string()), logprobs: z.object({ top_logprobs: z.array(listSchema) }) }),
  ),
});

export const vllm: ServerEngine = {
  ...generic,
  name: "vllm",
  owner: "vllm",
  recordName: "vllm",
  metricsPrefix: "vllm:",
  counters: {
    generated: "vllm:generation_tokens_total",
    drafted: "vllm:spec_decode_num_draft_tokens_total",
    accepted: "vllm:spec_decode_num_accepted_tokens_total",
  },
  cacheReportFlag: "--enable-prompt-tokens-details",
  coldFields: saltedCache,
  countFields: RUNNING_TOTALS,
  tokenize: tokenizeMessages,

  async describe(at) {
    const reply = await askRoute(at, z.object({ version: z.string() }), "/version");
    return { ...NO_FACTS, version: reply?.version ?? null };
  },

  async predict(at, request) {
    const prompt = idsOf(request);
    if (prompt === null) return null;
    const body = {
      prompt,
      max_tokens: 1,
      temperature: 0,
      logprobs: request.topTokens,
      return_tokens_as_token_ids: true,
    };
    const [choice] = (await runRoute(at, completionSchema, "/v1/completions", body))?.choices ?? [];
    const top = Object.entries(choice?.logprobs.top_logprobs[0] ?? {})
      .map(([name, logprob]) => ({ id: Number(name.slice(ID_PREFIX.length)), text: null, logprob }))
      .sort((a, b) => b.logprob - a.logprob);
    return top.length === 0 ? null : { top, ends: choice?.finish_reason === "stop" };
  },
};

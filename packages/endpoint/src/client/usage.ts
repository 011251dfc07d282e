import type { JsonValue } from "@lanegate/core";
import { z } from "zod";

/** The server's own counts. What it did not report is `null`, never 0. */
export interface TokenCounts {
  readonly promptTokens: number | null;
  readonly completionTokens: number | null;
  readonly cachedTokens: number | null;
  readonly reasoningTokens: number | null;
}

const count = z.int().nonnegative().nullable().catch(null);
const section = <Shape extends z.ZodRawShape>(shape: Shape) => z.object(shape).nullable().catch(null);

const countsSchema = z.object({
  usage: section({
    prompt_tokens: count,
    completion_tokens: count,
    reasoning_tokens: count,
    prompt_tokens_details: section({ cached_tokens: count }),
    completion_tokens_details: section({ reasoning_tokens: count }),
  }),
  timings: section({ cache_n: count, prompt_n: count, predicted_n: count }),
});

/** Reads `usage`, and llama.cpp-style `timings` for whatever that lacks. */
export function tokenCounts(fields: Record<string, unknown>): TokenCounts {
  const { usage, timings } = countsSchema.parse({ usage: fields.usage ?? null, timings: fields.timings ?? null });
  const timedPrompt = timings?.prompt_n == null ? null : timings.prompt_n + (timings.cache_n ?? 0);
  return {
    promptTokens: usage?.prompt_tokens ?? timedPrompt,
    completionTokens: usage?.completion_tokens ?? timings?.predicted_n ?? null,
    cachedTokens: usage?.prompt_tokens_details?.cached_tokens ?? timings?.cache_n ?? null,
    reasoningTokens: usage?.completion_tokens_details?.reasoning_tokens ?? usage?.reasoning_tokens ?? null,
  };
}

/** The first count in a reply's `usage` that no count can be, in words. One that is absent is only not reported. */
export function impossibleCount(usage: JsonValue | undefined): string | undefined {
  if (typeof usage !== "object" || usage === null) return undefined;
  const faults = Object.entries(usage).map(([name, value]) => {
    if (typeof value === "object" || !name.endsWith("_tokens")) return impossibleCount(value);
    const isCount = Number.isSafeInteger(value) && Number(value) >= 0;
    return isCount
      ? undefined
      : `${JSON.stringify(value)} as its ${name}; a count of tokens is a whole number, 0 or more`;
  });
  return faults.find((fault) => fault !== undefined);
}

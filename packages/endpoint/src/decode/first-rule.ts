/** How version 1 of the judge took rates. It trusts every chunk's time, and serves only to verify its evidence. */
import { sum } from "@lanegate/core/stats";
import type { DecodeRow } from "@lanegate/schema";
import { WITHHELD_TOKENS } from "./arrivals.js";
import { perSecond, type RateRule, WINDOW_TOKENS } from "./rule.js";

function hasTokenTimes({ token_ids, chunk_tokens, completion_tokens, streamed }: DecodeRow): boolean {
  if (!streamed || token_ids === null || chunk_tokens === null) return false;
  return Math.abs(sum(chunk_tokens) - (completion_tokens ?? 0)) <= WITHHELD_TOKENS;
}

function arrivalMs(row: DecodeRow, token: number): number | null {
  let seen = 0;
  for (const [at, tokens] of (row.chunk_tokens ?? []).entries()) {
    seen += tokens;
    if (seen >= token) return row.chunk_ms[at] ?? null;
  }
  return null;
}

export const FIRST_RULE: RateRule = {
  hasTokenTimes,
  windowRate: (row) =>
    hasTokenTimes(row) ? perSecond(WINDOW_TOKENS - 1, arrivalMs(row, 1), arrivalMs(row, WINDOW_TOKENS)) : null,
  wholeRate({ streamed, chunk_ms, completion_tokens: output, first_text_ms: first, last_text_ms: last, total_ms }) {
    if (!streamed) return perSecond(output, 0, total_ms);
    const isOnePiece = output === null || output === 1 || chunk_ms.length === 1;
    return isOnePiece ? perSecond(output, first, total_ms) : perSecond(output - 1, first, last);
  },
  decodeMs: (rows) => sum(rows.map(({ chunk_ms }) => (chunk_ms.at(-1) ?? 0) - (chunk_ms[0] ?? 0))),
};

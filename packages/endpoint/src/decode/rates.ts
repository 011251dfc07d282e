import { sum } from "@lanegate/core/stats";
import type { DecodeRow, DecodeSummary, RateFormula } from "@lanegate/schema";

export const WINDOW_TOKENS = 100;
// A server may hold back the end-of-sequence token, or the bytes of an unfinished last character.
const WITHHELD_TOKENS = 3;

/** Whether the arrival of each token is known, and not only that of each chunk. */
function hasTokenTimes({ token_ids, chunk_tokens, completion_tokens, streamed }: DecodeRow): boolean {
  if (!streamed || token_ids === null || chunk_tokens === null) return false;
  return Math.abs(sum(chunk_tokens) - (completion_tokens ?? 0)) <= WITHHELD_TOKENS;
}

/** A token takes the arrival time of its chunk. Tokens count from 1. */
function arrivalMs(row: DecodeRow, token: number): number | null {
  let seen = 0;
  for (const [at, tokens] of (row.chunk_tokens ?? []).entries()) {
    seen += tokens;
    if (seen >= token) return row.chunk_ms[at] ?? null;
  }
  return null;
}

function perSecond(tokens: number | null, fromMs: number | null, toMs: number | null): number | null {
  if (tokens === null || fromMs === null || toMs === null) return null;
  return tokens > 0 && toMs > fromMs ? (tokens * 1000) / (toMs - fromMs) : null;
}

/** The 99 intervals between tokens 1 and 100. */
export function windowRate(row: DecodeRow): number | null {
  return hasTokenTimes(row) ? perSecond(WINDOW_TOKENS - 1, arrivalMs(row, 1), arrivalMs(row, WINDOW_TOKENS)) : null;
}

/** What the official client reports for one request, before rounding. Tokens are the server's counts, never chunks. */
export function officialMetrics(row: DecodeRow): DecodeSummary["official"] {
  const { prompt_tokens: prompt, completion_tokens: output, first_text_ms: first, last_text_ms: last, total_ms } = row;
  const decode = (): number | null => {
    if (!row.streamed) return perSecond(output, 0, total_ms);
    const isOnePiece = output === null || output === 1 || row.chunk_ms.length === 1;
    return isOnePiece ? perSecond(output, first, total_ms) : perSecond(output - 1, first, last);
  };
  return {
    tok_s_out: decode(),
    ttft_ms: row.streamed ? first : null,
    tok_s_prefill: row.streamed ? perSecond(prompt, 0, first) : null,
    tok_s_total: prompt === null || output === null ? null : perSecond(prompt + output, 0, total_ms),
  };
}

/** The window wherever it can be measured. One formula serves all the rows that are compared. */
export function formulaFor(rows: readonly DecodeRow[], maxTokens: number): RateFormula {
  return maxTokens >= WINDOW_TOKENS && rows.every(hasTokenTimes) ? "99-intervals" : "official";
}

export function rateOf(row: DecodeRow, formula: RateFormula): number | null {
  return formula === "official" ? officialMetrics(row).tok_s_out : windowRate(row);
}

import type { DecodeRow } from "@lanegate/schema";

export const WINDOW_TOKENS = 100;

/** How one version of the judge turns arrival times into rates. What it cannot tell is `null`. */
export interface RateRule {
  /** Whether the arrival of each token is known, and not only that of each chunk. */
  hasTokenTimes(row: DecodeRow): boolean;
  /** Over the first 99 intervals. */
  windowRate(row: DecodeRow): number | null;
  /** Over the whole answer. */
  wholeRate(row: DecodeRow): number | null;
  /** The time from the first token to the last, of all the answers. */
  decodeMs(rows: readonly DecodeRow[]): number | null;
}

export function perSecond(tokens: number | null, fromMs: number | null, toMs: number | null): number | null {
  if (tokens === null || fromMs === null || toMs === null) return null;
  return tokens > 0 && toMs > fromMs ? (tokens * 1000) / (toMs - fromMs) : null;
}

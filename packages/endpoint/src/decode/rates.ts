import { sum } from "@lanegate/core/stats";
import type { DecodeRow, DecodeSummary, RateFormula } from "@lanegate/schema";
import { timingOf } from "./arrivals.js";
import { FIRST_RULE } from "./first-rule.js";
import { perSecond, type RateRule, WINDOW_TOKENS } from "./rule.js";

export { type RateRule, WINDOW_TOKENS };

export const JUDGE_VERSION = 2;

/** The 99 intervals that follow the first arrival. With one token a chunk, those between tokens 1 and 100. */
export function windowRate(row: DecodeRow): number | null {
  const timing = timingOf(row);
  if (typeof timing === "string" || row.chunk_tokens === null) return null;
  const { marks } = timing;
  const [first, last] = [marks[0], marks.at(-1)];
  if (first === undefined || last === undefined || last.tokens < WINDOW_TOKENS) return null;
  const end = marks.find(({ tokens }) => tokens - first.tokens >= WINDOW_TOKENS - 1) ?? last;
  return perSecond(end.tokens - first.tokens, first.atMs, end.atMs);
}

function wholeRate(row: DecodeRow): number | null {
  const timing = timingOf(row);
  return typeof timing === "string" ? null : timing.tokS;
}

/** Answers that cannot be timed take the pace of the others. */
function decodeMs(rows: readonly DecodeRow[]): number | null {
  const answers = rows.map((row) => ({ intervals: (row.completion_tokens ?? 1) - 1, rate: wholeRate(row) }));
  const timed = answers.flatMap(({ intervals, rate }) => (rate === null ? [] : { intervals, rate }));
  if (timed.length === 0) return null;
  const intervalsOf = (some: readonly { intervals: number }[]): number => sum(some.map(({ intervals }) => intervals));
  return (
    (sum(timed.map(({ intervals, rate }) => (1000 * intervals) / rate)) * intervalsOf(answers)) / intervalsOf(timed)
  );
}

/** The true rate or none, however an answer was bundled, buffered or cut. */
export const RATE_RULE: RateRule = {
  hasTokenTimes: (row) => row.chunk_tokens !== null,
  windowRate,
  wholeRate,
  decodeMs,
};

export function ruleOf(judgeVersion: number): RateRule {
  return judgeVersion === 1 ? FIRST_RULE : RATE_RULE;
}

/** The official client's metrics of one request, before rounding. Tokens are the server's counts, never chunks. */
export function officialMetrics(row: DecodeRow, rule: RateRule = RATE_RULE): DecodeSummary["official"] {
  const { prompt_tokens: prompt, completion_tokens: output, first_text_ms: first, total_ms } = row;
  return {
    tok_s_out: rule.wholeRate(row),
    ttft_ms: row.streamed ? first : null,
    tok_s_prefill: row.streamed ? perSecond(prompt, 0, first) : null,
    tok_s_total: prompt === null || output === null ? null : perSecond(prompt + output, 0, total_ms),
  };
}

/** The window wherever it can be measured. One formula serves all the rows that are compared. */
export function formulaFor(rows: readonly DecodeRow[], maxTokens: number, rule: RateRule = RATE_RULE): RateFormula {
  return maxTokens >= WINDOW_TOKENS && rows.every(rule.hasTokenTimes) ? "99-intervals" : "official";
}

export function rateOf(row: DecodeRow, formula: RateFormula, rule: RateRule = RATE_RULE): number | null {
  return formula === "official" ? rule.wholeRate(row) : rule.windowRate(row);
}

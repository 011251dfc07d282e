import { median, quantile, sum } from "@lanegate/core/stats";
import type { DecodePass, DecodeRow, DecodeSummary, RateFormula, SuitePrompt } from "@lanegate/schema";
import { officialMetrics, RATE_RULE, type RateRule } from "./rates.js";

// On a very fast server a busy client can receive a whole answer in one read, which leaves that prompt untimed.
const MOST_UNTIMED_SHARE = 0.25;

function measured(values: readonly (number | null)[]): number[] | null {
  const known = values.filter((value) => value !== null);
  return known.length > 0 && known.length >= values.length * (1 - MOST_UNTIMED_SHARE) ? known : null;
}

function medianOf(values: readonly (number | null)[]): number | null {
  const known = measured(values);
  return known === null ? null : median(known);
}

function rounded(value: number | null, decimals: number): number | null {
  return value === null ? null : Math.round(value * 10 ** decimals) / 10 ** decimals;
}

export function summarizePass(
  pass: DecodePass,
  prompts: readonly SuitePrompt[],
  rule: RateRule = RATE_RULE,
): DecodeSummary {
  const { rows } = pass;
  const official = rows.map((row) => officialMetrics(row, rule));
  const officialRate = (name: keyof DecodeSummary["official"]): number | null =>
    rounded(medianOf(official.map((metrics) => rounded(metrics[name], 1))), 2);
  const draft = draftOf(pass);
  return {
    window: windowOf(rows, prompts, rule),
    official: {
      tok_s_out: officialRate("tok_s_out"),
      ttft_ms: rounded(medianOf(official.map((metrics) => metrics.ttft_ms)), 2),
      tok_s_prefill: officialRate("tok_s_prefill"),
      tok_s_total: officialRate("tok_s_total"),
    },
    prompt_tokens: medianOf(rows.map((row) => row.prompt_tokens)),
    output_tokens: medianOf(rows.map((row) => row.completion_tokens)),
    draft_tokens: draft?.drafted ?? null,
    accepted_draft_tokens: draft?.accepted ?? null,
    cycle_ms: draft === null ? null : cycleMs(rows, draft.accepted, rule),
  };
}

export function headlineOf(summary: DecodeSummary, formula: RateFormula): number | null {
  return formula === "official" ? summary.official.tok_s_out : (summary.window?.tok_s ?? null);
}

function windowOf(
  rows: readonly DecodeRow[],
  prompts: readonly SuitePrompt[],
  rule: RateRule,
): DecodeSummary["window"] {
  const rates = measured(rows.map(rule.windowRate));
  if (rates === null) return null;
  const byClass = new Map<string | undefined, number[]>();
  for (const row of rows) {
    const [name, rate] = [prompts.find(({ id }) => id === row.prompt_id)?.class, rule.windowRate(row)];
    if (rate !== null) byClass.set(name, [...(byClass.get(name) ?? []), rate]);
  }
  const mean = sum(rates) / rates.length;
  const squares = sum(rates.map((rate) => (rate - mean) * (rate - mean)));
  return {
    events: 100,
    intervals: 99,
    tok_s: median([...byClass.values()].map(median)),
    median_tok_s: median(rates),
    p10_tok_s: quantile(rates, 0.1),
    mean_tok_s: mean,
    stdev_tok_s: rates.length > 1 ? Math.sqrt(squares / (rates.length - 1)) : null,
  };
}

function draftOf({ rows, counted_draft }: DecodePass): DecodePass["counted_draft"] {
  const drafts = rows.flatMap((row) => row.draft ?? []);
  if (drafts.length === 0) return counted_draft;
  return { drafted: sum(drafts.map(({ drafted }) => drafted)), accepted: sum(drafts.map(({ accepted }) => accepted)) };
}

/** Each pass of the target model gives one token and the drafts that it accepts. The first token is the prefill's. */
function cycleMs(rows: readonly DecodeRow[], accepted: number, rule: RateRule): number | null {
  const cycles = sum(rows.map((row) => (row.completion_tokens ?? 1) - 1)) - accepted;
  const decodeMs = rule.decodeMs(rows);
  return cycles > 0 && decodeMs !== null ? decodeMs / cycles : null;
}

import { checkArguments, type Gate, verdictOf } from "@lanegate/core";
import { medianInterval } from "@lanegate/core/stats";
import {
  convertRate,
  type EndpointFigures,
  type RateFormula,
  rateFormulaSchema,
  type SpeedRules,
} from "@lanegate/schema";
import { z } from "zod";
import { percent, tokS } from "../decode/wording.js";
import { rulesArgument } from "./arguments.js";
import { type PairSpeed, pairGates } from "./pair-gates.js";

export interface LegSummaries {
  /** The formula of the legs' rates. */
  readonly formula: RateFormula;
  /** B1 with A1, then B2 with A2, as far as they ran. */
  readonly pairs: readonly PairSpeed[];
  /** Each prompt's change over the pairs. Without them there is no confidence interval. */
  readonly promptChangesPct?: readonly number[];
}

export interface SpeedJudgement extends Pick<EndpointFigures, "change_pct" | "result"> {
  readonly gates: Gate[];
}

const legSchema = z.object({ tokS: z.number().nullable() });
const summariesSchema = z.object({
  formula: rateFormulaSchema,
  pairs: z.array(
    z.object({
      control: legSchema,
      candidate: legSchema,
      promptsWon: z.number(),
      medianChangePct: z.number().nullable(),
    }),
  ),
  promptChangesPct: z.array(z.number()).optional(),
});

const CONFIDENCE = 0.95;

/** The gates on speed, from leg summaries alone. The lower candidate leg is the result. */
export function judgeLegSummaries(summaries: LegSummaries, rules: SpeedRules): SpeedJudgement {
  checkArguments("judgeLegSummaries", {
    summaries: [summariesSchema, summaries],
    rules: [rulesArgument, rules],
  });
  const { pairs, promptChangesPct = [] } = summaries;
  const interval = promptChangesPct.length > 0 ? medianInterval(promptChangesPct, CONFIDENCE) : null;
  const gates = [...pairGates(1, pairs[0], rules), ...pairGates(2, pairs[1], rules)];
  const candidates = pairs.flatMap(({ candidate }) => candidate.tokS ?? []);
  const controls = pairs.flatMap(({ control }) => control.tokS ?? []);
  if (candidates.length < 2 || controls.length < 2) return { gates, change_pct: interval, result: null };

  const [rate, control] = [Math.min(...candidates), Math.min(...controls)];
  const result = { leg: candidates[0] === rate ? "B1" : "B2", tok_s: rate } as const;
  gates.push(
    {
      id: "lower_leg",
      verdict: verdictOf(rate > control),
      mandatory: true,
      observed: rate,
      threshold: control,
      reason: `the lower candidate leg, ${result.leg}, has ${tokS(rate)}; the lower control leg has ${tokS(control)}`,
    },
    noiseGate(interval, rules),
    recordGate(summaries, rate, rules.baseline),
  );
  return { gates, change_pct: interval, result };
}

function noiseGate(interval: EndpointFigures["change_pct"], rules: SpeedRules): Gate {
  const gate = { id: "beyond_noise", threshold: 0 };
  if (interval === null) {
    return { ...gate, verdict: "unknown", mandatory: false, observed: null, reason: "there are no per-prompt rates" };
  }
  const { low, high, confidence } = interval;
  const holds = low > 0 && confidence < CONFIDENCE ? null : low > 0;
  const span = `${percent(low)} to ${percent(high)} at ${Math.floor(confidence * 100)}% confidence`;
  const reason = `the change per prompt is ${span}${holds || high < 0 ? "" : ": inside the noise"}`;
  return { ...gate, verdict: verdictOf(holds), mandatory: rules.within_noise === "fail", observed: low, reason };
}

interface CandidateRates {
  readonly formula: RateFormula;
  readonly pairs: readonly { readonly candidate: { readonly officialTokS?: number | null | undefined } }[];
}

export function recordGate({ formula, pairs }: CandidateRates, rate: number, baseline: SpeedRules["baseline"]): Gate {
  const unknown = { id: "standing_record", verdict: "unknown", observed: null, threshold: null } as const;
  if (baseline === null) return { ...unknown, mandatory: false, reason: "the campaign declares no `baseline`" };

  // A record is never converted to another span. The legs are measured both ways, so they meet it on its own.
  const official = pairs.flatMap(({ candidate }) => candidate.officialTokS ?? []);
  const meetsOfficially = baseline.formula === "official" && official.length === pairs.length;
  const [ours, shared] = meetsOfficially ? [Math.min(...official), baseline.formula] : [rate, formula];
  const record = convertRate(baseline.tokens_per_second, baseline.formula, shared);
  if (record === null) return { ...unknown, mandatory: true, reason: incomparable(baseline.formula, formula) };

  const converted =
    baseline.formula === shared ? "" : `, converted from ${tokS(baseline.tokens_per_second)} as ${baseline.formula}`;
  const reason = `${tokS(ours)} is ${percent(100 * (ours / record - 1))} on the record's ${tokS(record)} (${shared}${converted})`;
  return {
    id: "standing_record",
    verdict: verdictOf(ours > record),
    mandatory: true,
    observed: ours,
    threshold: record,
    reason,
  };
}

export function incomparable(baseline: RateFormula, measured: RateFormula): string {
  return `the baseline's formula, ${baseline}, cannot be converted to ${measured}, the only one measured here`;
}

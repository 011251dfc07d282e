import type { Gate } from "@lanegate/core";
import { medianInterval, sum } from "@lanegate/core/stats";
import { convertRate, type DecodeRow, type EndpointPlan, type Judgement, type Leg } from "@lanegate/schema";
import { firstFault } from "../decode/gates.js";
import { type RateRule, rateOf } from "../decode/rates.js";
import { headlineOf } from "../decode/summary.js";
import { requestWarnings, timingWarnings, whyUntimed } from "../decode/warnings.js";
import { percent, tokS } from "../decode/wording.js";
import { engineOf } from "../engines/index.js";
import { suiteWarnings } from "../suite/load.js";
import { candidateWarnings, unhashedWarnings } from "./declaration.js";
import { exactnessGate } from "./exactness.js";
import { changePct, type Speeds, speedsOf } from "./figures.js";
import { incomparable } from "./speed.js";
import { passesOf, validityGates } from "./validity.js";

/** Just past the window, so that a rehearsal finds every answer that would be too short. */
export const REHEARSAL_TOKENS = 104;
// Kernel work typically moves a whole server by a few percent.
const NOISY_PCT = 5;

/** One short leg of the control, with some prompts sent again as the other arm. */
export function judgeRehearsal(plan: EndpointPlan, legs: readonly Leg[], rule: RateRule): Judgement {
  const speeds = speedsOf(plan, legs, rule);
  const rows = legs[0]?.pass?.rows ?? [];
  const repeats = legs[0]?.repeats ?? [];
  const alwaysCaches = passesOf(legs).some(({ pass }) => engineOf(pass.server).alwaysCaches);
  // An answer from a cached prompt need not equal a cold one.
  const cold = repeats.filter((row) => !row.cached_tokens && !alwaysCaches);
  const exact = exactnessGate("exact", { name: "A1", answers: rows }, [{ name: "its repeat", rows: cold }]);
  const gates = [
    ...validityGates(plan, legs, Math.min(plan.workload.max_tokens, REHEARSAL_TOKENS)),
    { ...exact, mandatory: cold.length > 0 },
    ...measurableGates(plan, speeds, rows),
  ];

  const firstRate = (id: string): number | null | undefined =>
    speeds.prompts.find((prompt) => prompt.id === id)?.tok_s.A1;
  const changes = repeats.flatMap((row) => changePct(firstRate(row.prompt_id), rateOf(row, speeds.formula, rule)));
  const noise = changes.length > 0 ? medianInterval(changes) : null;
  const noisePct = noise === null ? null : Math.max(-noise.low, noise.high);
  const rate = speeds.legs[0]?.tok_s ?? null;
  const fault = firstFault(gates);
  const floor = noisePct === null ? "" : `; a repeated prompt differs by up to ${noisePct.toFixed(2)}%`;
  return {
    gates,
    headline: fault?.reason ?? `the control decodes at ${tokS(rate ?? 0)}${floor}`,
    warnings: [
      ...candidateWarnings(plan),
      ...unhashedWarnings(plan),
      ...suiteWarnings(plan.workload.prompts),
      ...requestWarnings(plan.workload),
      ...timingWarnings(passesOf(legs), speeds.formula, rule),
      ...noiseWarnings(plan, speeds, noisePct),
      ...speculationWarnings(plan, speeds),
    ],
    figures: { ...speeds, change_pct: noise && { ...noise }, result: null },
    run_estimate_ms: runEstimateMs(plan, legs),
  };
}

/** What would leave the run undecided whatever the candidate does. */
function measurableGates(
  { rules: { baseline } }: EndpointPlan,
  { legs: [leg], formula }: Speeds,
  rows: readonly DecodeRow[],
): Gate[] {
  if (leg === undefined) return [];
  const gate = { id: "timed", mandatory: true, observed: leg.tok_s, threshold: null };
  if (leg.tok_s === null) return [{ ...gate, verdict: "unknown", reason: whyUntimed(rows) }];
  if (baseline !== null && baseline.formula !== "official" && formula === "official") {
    return [{ ...gate, verdict: "unknown", reason: incomparable(baseline.formula, formula) }];
  }
  return [{ ...gate, verdict: "pass", reason: `${tokS(leg.tok_s)} (${formula})` }];
}

function noiseWarnings({ rules }: EndpointPlan, { legs: [leg] }: Speeds, noisePct: number | null): string[] {
  if (leg === undefined || noisePct === null) return [];
  const warnings =
    noisePct > NOISY_PCT ? [`a gain of less than about ${noisePct.toFixed(0)}% cannot be told from noise`] : [];
  const { cycle_ms: cycleMs } = leg.summary;
  if (
    cycleMs !== null &&
    rules.min_cycle_saving_ms !== null &&
    rules.min_cycle_saving_ms < (cycleMs * noisePct) / 100
  ) {
    warnings.push(
      `a saving of ${rules.min_cycle_saving_ms} ms in a cycle of ${cycleMs.toFixed(2)} ms cannot be told from noise`,
    );
  }
  if (rules.baseline === null) return warnings;
  const shared = rules.baseline.formula === "official" ? "official" : "99-intervals";
  const record = convertRate(rules.baseline.tokens_per_second, rules.baseline.formula, shared);
  const [needed = 0] = changePct(headlineOf(leg.summary, shared), record);
  return needed > noisePct
    ? [...warnings, `to beat the baseline, the candidate needs ${percent(needed)} on this control`]
    : warnings;
}

function speculationWarnings({ rules }: EndpointPlan, { legs: [leg] }: Speeds): string[] {
  if (!leg?.summary.draft_tokens || (rules.min_cycle_saving_ms ?? rules.max_acceptance_drift_points) === null)
    return [];
  const keys = "`min_cycle_saving` and `max_acceptance_drift_points`";
  return [`the gates assume that both arms speculate alike; if the candidate changes how, set ${keys} to null`];
}

function runEstimateMs({ workload, idle_gap_ms }: EndpointPlan, [leg]: readonly Leg[]): number {
  const requestsMs = (leg?.pass?.rows ?? []).map(({ first_text_ms, total_ms, completion_tokens }) => {
    const prefillMs = first_text_ms ?? 0;
    return prefillMs + ((total_ms - prefillMs) * workload.max_tokens) / (completion_tokens || workload.max_tokens);
  });
  return Math.round(4 * ((leg?.startup_ms ?? 0) + sum(requestsMs)) + 3 * idle_gap_ms);
}

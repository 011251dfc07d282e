import { counted, type Gate, verdictOf } from "@lanegate/core";
import type { SpeedRules } from "@lanegate/schema";
import { percent, tokS } from "../decode/wording.js";

/** One leg, reduced to what the gates on speed need. */
export interface LegSpeed {
  readonly tokS: number | null;
  /** Lets the leg be compared with a standing record that the official client measured. */
  readonly officialTokS?: number | null;
  readonly cycleMs?: number | null;
  readonly draftTokens?: number | null;
  readonly acceptedDraftTokens?: number | null;
}

/** A candidate leg and the control leg beside it. */
export interface PairSpeed {
  readonly control: LegSpeed;
  readonly candidate: LegSpeed;
  readonly promptsWon: number;
  readonly medianChangePct: number | null;
}

/** The gates of pair 1 (B1 against A1) or pair 2 (B2 against A2). */
export function pairGates(number: number, pair: PairSpeed | undefined, rules: SpeedRules): Gate[] {
  const [a, b] = [`A${number}`, `B${number}`];
  const gate = (
    id: string,
    holds: boolean | null,
    observed: Gate["observed"],
    threshold: Gate["threshold"],
    reason: string,
  ): Gate => ({
    id: `pair${number}_${id}`,
    verdict: verdictOf(holds),
    mandatory: true,
    observed,
    threshold,
    reason,
  });
  if (pair === undefined) return [gate("headline", null, null, null, `${b} and ${a} did not both run`)];

  const { control, candidate, promptsWon, medianChangePct: change } = pair;
  if (control.tokS === null || candidate.tokS === null || change === null) {
    return [gate("headline", null, "untimed", null, `too few answers of ${b} and ${a} could be timed`)];
  }
  const gates = [
    gate(
      "headline",
      candidate.tokS > control.tokS,
      candidate.tokS,
      control.tokS,
      `${b} ${tokS(candidate.tokS)}, ${a} ${tokS(control.tokS)}`,
    ),
    gate(
      "prompts_won",
      promptsWon >= rules.min_prompts_won,
      promptsWon,
      rules.min_prompts_won,
      `${b} won ${counted(promptsWon, "prompt")}, and needs ${rules.min_prompts_won}`,
    ),
    gate("median_change", change > 0, change, 0, `the median prompt changed by ${percent(change)}`),
  ];

  const { min_cycle_saving_ms: leastSaving, max_acceptance_drift_points: mostDrift } = rules;
  if (leastSaving !== null && control.cycleMs != null && candidate.cycleMs != null) {
    const saving = control.cycleMs - candidate.cycleMs;
    gates.push(
      gate(
        "cycle_time",
        saving >= leastSaving,
        saving,
        leastSaving,
        `${b} saves ${saving.toFixed(3)} ms a speculative cycle, and needs ${leastSaving}`,
      ),
    );
  }
  const [before, after] = [acceptancePct(control), acceptancePct(candidate)];
  if (mostDrift !== null && before !== null && after !== null) {
    const drift = Math.abs(after - before);
    gates.push(
      gate(
        "acceptance",
        drift <= mostDrift,
        drift,
        mostDrift,
        `draft acceptance differs by ${drift.toFixed(3)} points, and may by ${mostDrift}`,
      ),
    );
  }
  return gates;
}

function acceptancePct({ draftTokens, acceptedDraftTokens }: LegSpeed): number | null {
  return draftTokens && acceptedDraftTokens != null ? (100 * acceptedDraftTokens) / draftTokens : null;
}

import { median } from "@lanegate/core/stats";
import type { EndpointFigures, EndpointPlan, Leg, LegName } from "@lanegate/schema";
import { formulaFor, type RateRule, rateOf } from "../decode/rates.js";
import { headlineOf, summarizePass } from "../decode/summary.js";
import type { LegSpeed } from "./pair-gates.js";
import type { LegSummaries } from "./speed.js";

export type Speeds = Pick<EndpointFigures, "formula" | "legs" | "prompts">;

/** The speeds of the legs that answered every prompt. */
export function speedsOf({ workload }: EndpointPlan, legs: readonly Leg[], rule: RateRule): Speeds {
  const whole = legs.flatMap(({ name, pass }) => (pass?.failure === null ? { name, pass } : []));
  const formula = formulaFor(
    whole.flatMap(({ pass }) => pass.rows),
    workload.max_tokens,
    rule,
  );
  const ratesOf = (id: string): Speeds["prompts"][number]["tok_s"] =>
    Object.fromEntries(
      whole.flatMap(({ name, pass }) =>
        pass.rows.filter((row) => row.prompt_id === id).map((row) => [name, rateOf(row, formula, rule)]),
      ),
    );
  return {
    formula,
    legs: whole.map(({ name, pass }) => {
      const summary = summarizePass(pass, workload.prompts, rule);
      return { name, tok_s: headlineOf(summary, formula), summary };
    }),
    prompts: workload.prompts.map((prompt) => ({ id: prompt.id, class: prompt.class, tok_s: ratesOf(prompt.id) })),
  };
}

export function changePct(before: number | null | undefined, after: number | null | undefined): number[] {
  return before && after ? [100 * (after / before - 1)] : [];
}

const PAIRS = [
  ["A1", "B1"],
  ["A2", "B2"],
] as const;

export function summariesOf({ formula, legs, prompts }: Speeds): LegSummaries {
  const speedOf = (name: LegName): LegSpeed | undefined => {
    const leg = legs.find((found) => found.name === name);
    if (leg === undefined) return undefined;
    const { official, cycle_ms, draft_tokens, accepted_draft_tokens } = leg.summary;
    return {
      tokS: leg.tok_s,
      officialTokS: official.tok_s_out,
      cycleMs: cycle_ms,
      draftTokens: draft_tokens,
      acceptedDraftTokens: accepted_draft_tokens,
    };
  };
  const pairs = PAIRS.flatMap(([a, b]) => {
    const [control, candidate] = [speedOf(a), speedOf(b)];
    if (control === undefined || candidate === undefined) return [];
    const changes = prompts.flatMap(({ tok_s }) => changePct(tok_s[a], tok_s[b]));
    const promptsWon = changes.filter((change) => change > 0).length;
    return { control, candidate, promptsWon, medianChangePct: changes.length > 0 ? median(changes) : null };
  });
  // A prompt's two changes are not independent, so each prompt counts once. Their mean also cancels a steady drift.
  const promptChangesPct = prompts.flatMap(({ tok_s }) => {
    const changes = PAIRS.flatMap(([a, b]) => changePct(tok_s[a], tok_s[b]));
    return changes.length > 0 ? median(changes) : [];
  });
  return { formula, pairs, promptChangesPct };
}

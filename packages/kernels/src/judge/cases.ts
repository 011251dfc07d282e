/** Folds the judgements of a card's cases into one. Every case must be right, and none clearly slower. */
import { counted, type Gate, overallVerdict } from "@lanegate/core";
import { sum } from "@lanegate/core/stats";
import type { CardObservation, KernelFigures, KernelLook, KernelPlan, KernelTiming } from "@lanegate/schema";
import { casePlans } from "../lane/cases.js";
import { accuracyOf, finite } from "./accuracy.js";
import { type CardJudgement, judgeCard } from "./card.js";
import { otherTimingsOf } from "./fresh.js";
import { firstTrouble, gate, unmeasured } from "./gate.js";
import { shareOfPeak } from "./peak.js";
import type { Scope, ScopeOf } from "./scope.js";
import { isSpeedGate, speedGates } from "./speed-gates.js";
import { timingOf } from "./statistics.js";
import { formatRatio, LEAST_CONFIDENCE } from "./words.js";

export interface CaseJudgement extends CardJudgement {
  /** Of this case alone. */
  readonly plan: KernelPlan;
}

export interface WholeJudgement {
  readonly id: string;
  /** Those that had their turn. */
  readonly cases: CaseJudgement[];
  readonly gates: Gate[];
  readonly timing: KernelTiming | null;
}

/** With many cases, some interval would else lie just under 1 by chance. */
const CLEARLY_SLOWER = 0.98;

/** `observed` are one card's. */
export function judgeCases(plan: KernelPlan, observed: readonly CardObservation[], scopeOf: ScopeOf): WholeJudgement {
  const plans = casePlans(plan);
  const cases = plans.flatMap((each) => {
    const card = observed.find((one) => one.case === each.problem?.cases[0]?.index);
    return card === undefined ? [] : [{ ...judgeCard(each, card, scopeOf(each)), plan: each }];
  });
  const [first] = cases;
  const id = observed[0]?.id ?? "";
  if (plan.problem === undefined || first === undefined)
    return { id, cases, gates: first?.gates ?? [], timing: first?.timing ?? null };

  const scope = scopeOf(first.plan);
  const isWhole = cases.length === plans.length;
  const timing = isWhole && cases.every((each) => each.timing !== null) ? meanTiming(cases) : null;
  const ids = new Set(cases.flatMap(({ gates }) => gates.map((each) => each.id)).filter((each) => !isSpeedGate(each)));
  const gates = [
    ...[...ids].map((each) => worstGate(each, cases, plans.length > 1)),
    ...(isWhole ? [] : [unmeasured("every_case", plans.length, `only ${cases.length} of ${plans.length} cases ran`)]),
    ...(scope.trials.timing > 0 ? speedOfWhole(plan, cases, timing, scope) : []),
  ];
  return { id, cases, gates, timing };
}

export function nameOfCase({ plan }: CaseJudgement): string {
  return plan.problem?.cases[0]?.name ?? "";
}

function worstGate(id: string, cases: readonly CaseJudgement[], named: boolean): Gate {
  const found = cases.flatMap((each) => each.gates.filter((one) => one.id === id).map((one) => ({ one, each })));
  const rank = ({ verdict, mandatory }: Gate): number => ({ fail: 4, unknown: 2, pass: 0 })[verdict] + +mandatory;
  const { one, each } = found.reduce((worst, next) => (rank(next.one) > rank(worst.one) ? next : worst));
  const isGeneral = found.length === cases.length && found.every((other) => other.one.reason === one.reason);
  if (!named || (isGeneral && one.verdict !== "fail")) return one;
  const others = found.filter((other) => other.one.verdict === one.verdict).length - 1;
  const also = others > 0 ? ` (and ${counted(others, "other case")})` : "";
  return { ...one, reason: `in the case ${nameOfCase(each)}${also}: ${one.reason}` };
}

function isSlower(timing: KernelTiming | null): boolean {
  return timing !== null && timing.ratio.confidence >= LEAST_CONFIDENCE && timing.ratio.high < CLEARLY_SLOWER;
}

function speedOfWhole(
  plan: KernelPlan,
  cases: readonly CaseJudgement[],
  timing: KernelTiming | null,
  { speed }: Scope,
): Gate[] {
  const slower = cases.flatMap((each) => (each.timing && isSlower(each.timing) ? [{ each, ...each.timing }] : []));
  const [worst] = slower.sort((a, b) => a.ratio.median - b.ratio.median);
  const others = slower.length > 1 ? `, and in ${counted(slower.length - 1, "other case")}` : "";
  const reason = worst
    ? `clearly slower in the case ${nameOfCase(worst.each)}, at ${formatRatio(worst.ratio)}${others}`
    : "no case is clearly slower";
  const own =
    worst || timing ? gate("no_case_slower", !worst, slower.length, 0, reason) : unmeasured("no_case_slower", 0);
  return [own, ...(speed === "unjudged" ? [] : speedGates(plan, timing))].map((each) => ({
    ...each,
    mandatory: speed !== "advisory",
  }));
}

/** As if each turn of each block had taken the geometric mean, by weight, of the cases' cycles. */
function meanTiming(cases: readonly CaseJudgement[]): KernelTiming {
  const [first] = cases as [CaseJudgement];
  if (cases.length === 1) return first.timing as KernelTiming;
  const weightOf = ({ plan }: CaseJudgement): number => plan.problem?.cases[0]?.weight ?? 1;
  const total = sum(cases.map(weightOf));
  const meanMs = (lookOf: (card: CardObservation) => KernelLook | undefined): number => {
    const logs = cases.map((each) => {
      const ms = Math.max(lookOf(each.card)?.elapsed_ms ?? 0, Number.EPSILON) / each.plan.timing.cycles;
      return (weightOf(each) / total) * Math.log(ms);
    });
    // Rounded so that a verdict recomputed with another maths library has the same digits.
    return Number(Math.exp(sum(logs)).toPrecision(9));
  };
  const trials = first.card.timing.slice(0, first.plan.timing.blocks).map((trial, block) => {
    const looksOf = (arm: "control" | "candidate"): KernelLook[] =>
      trial[arm].map((look, at) => ({ ...look, elapsed_ms: meanMs((card) => card.timing[block]?.[arm][at]) }));
    return { ...trial, control: looksOf("control"), candidate: looksOf("candidate") };
  });
  return timingOf(trials, 1);
}

/** Its row in a table. An operation without cases has none. */
export function caseFigures({ plan, card, gates, timing }: CaseJudgement): NonNullable<KernelFigures["cases"]> {
  const own = gates.filter(({ id }) => !isSpeedGate(id));
  const accuracy = accuracyOf(card, [...card.pre_timing, ...card.timing, ...card.post_timing]);
  return (plan.problem?.cases ?? []).map(({ name, sizes, weight }) => ({
    card: card.id,
    name,
    sizes,
    weight,
    right: overallVerdict(own),
    reason: firstTrouble(own)?.reason ?? accuracy?.summary ?? "",
    exact: accuracy?.exact ?? false,
    error_share: accuracy && finite(accuracy.used),
    format_verdict: card.format_verdict ?? null,
    calls: plan.timing.calls,
    timing,
    ...(timing && otherTimingsOf(plan, card)),
    slower: isSlower(timing),
    ...shareOfPeak(plan, card, timing),
  }));
}

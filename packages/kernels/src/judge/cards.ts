import { type Gate, overallVerdict } from "@lanegate/core";
import type { CardObservation, KernelFigures, KernelPlan } from "@lanegate/schema";
import { combine } from "../measure/digests.js";
import { accuracyOf } from "./accuracy.js";
import { type CaseJudgement, caseFigures, judgeCases, nameOfCase, type WholeJudgement } from "./cases.js";
import { isBitwise } from "./compare.js";
import { FRESH_GATE, freshWarnings, otherTimingsOf } from "./fresh.js";
import { gate, unmeasured } from "./gate.js";
import { limitWarnings } from "./limits.js";
import { describeMismatch, type MismatchWords } from "./mismatch-words.js";
import type { ScopeOf } from "./scope.js";
import { shortcutWarnings } from "./shortcut-gates.js";
import { minSavingMs, timingWarnings } from "./speed-gates.js";

export interface Findings {
  /** With several cards, an id ends in `@` and its card. */
  readonly gates: Gate[];
  readonly cards: WholeJudgement[];
  /** Of each card in turn. */
  readonly cases: CaseJudgement[];
  readonly figures: KernelFigures;
  readonly warnings: string[];
}

/** Every card must pass by itself: no average rescues one. */
export function judgeCards(plan: KernelPlan, observed: readonly CardObservation[], scopeOf: ScopeOf): Findings {
  const several = plan.cards.length > 1;
  const { compares } = scopeOf(plan);
  const cards = plan.cards
    .map(({ id }) => observed.filter((card) => card.id === id))
    .filter((own) => own.length > 0)
    .map((own) => judgeCases(plan, own, scopeOf));
  const cases = cards.flatMap((card) => card.cases);
  const gates = plan.cards.flatMap(({ id }) => {
    const own = cards.find((card) => card.id === id)?.gates ?? [
      unmeasured("candidate_runs", null, "this card's turn never came"),
    ];
    return own.map((each) => (several ? { ...each, id: `${each.id}@${id}` } : each));
  });
  const digests = cards.map((card) => outputsSha256(card, scopeOf));
  if (several && compares) gates.push(agreementGate(plan, cards, digests));

  const exactness = gates.filter(({ id }) => /^(exact|accurate|repeatable|cards_agree|candidate_runs)/.test(id));
  const rows = cases.flatMap(caseFigures);
  const isExact = plan.exactness.ulp_tolerance === null && rows.every(({ exact }) => exact);
  const figures: KernelFigures = {
    exact: compares && isExact && overallVerdict(exactness) === "pass",
    ulp_tolerance: plan.exactness.ulp_tolerance,
    route_maps: plan.workload.route_maps,
    launch_mode: plan.timing.mode,
    ...(rows.length > 0 && { cases: rows }),
    cards: cards.map(({ id, cases: [first, ...others], timing }, at) => ({
      id,
      device: first?.card.candidate?.device?.name ?? "",
      outputs_sha256: digests[at] ?? null,
      min_saving_ms: timing && minSavingMs(plan, timing),
      timing,
      ...(timing && first && others.length === 0 && otherTimingsOf(first.plan, first.card)),
    })),
  };
  const warnings = cards.flatMap((each) =>
    warningsOfCard(each).map((text) => (several ? `card ${each.id}: ${text}` : text)),
  );
  return { gates, cards, cases, figures, warnings };
}

function outputsSha256({ cases }: WholeJudgement, scopeOf: ScopeOf): string | null {
  const ofCases = cases.map(({ plan, card: { pre_timing, post_timing } }) => {
    const { trials, compares } = scopeOf(plan);
    const digests = [...pre_timing, ...post_timing].flatMap(({ candidate }) => candidate[0]?.values_sha256 ?? []);
    return compares && digests.length === trials.pre_timing + trials.post_timing ? combine(digests) : null;
  });
  return ofCases.every((digest) => digest !== null) ? combine(ofCases) : null;
}

function agreementGate(plan: KernelPlan, cards: readonly WholeJudgement[], digests: readonly (string | null)[]): Gate {
  const observed = Object.fromEntries(cards.map(({ id }, at) => [id, digests[at] ?? null]));
  const known = digests.filter((digest) => digest !== null);
  const odd = cards.find((_, at) => digests[at] !== null && digests[at] !== known[0]);
  const agree = known.length === plan.cards.length ? true : null;
  const reason = agree
    ? `the outputs have one digest on all ${known.length} cards`
    : "not every card gave all its outputs";
  const found = odd
    ? gate("cards_agree", false, observed, null, `the outputs of card ${odd.id} differ from the first card's`)
    : gate("cards_agree", agree, observed, null, reason);
  return { ...found, mandatory: isBitwise(plan) };
}

/** One that holds for every case is said once. */
function warningsOfCard({ cases }: WholeJudgement): string[] {
  const ofCases = cases.map(warningsOf);
  const named = cases.flatMap((each, at) =>
    (ofCases[at] ?? []).map((text) =>
      ofCases.every((all) => all.includes(text)) ? text : `${nameOfCase(each)}: ${text}`,
    ),
  );
  return [...new Set(named)];
}

function warningsOf({ plan, card, gates, timing }: CaseJudgement): string[] {
  const isFalseGain = gates.some(({ id, verdict }) => id === FRESH_GATE && verdict === "fail");
  const flushes = card.candidate?.device?.keeps_subnormals === false;
  return [
    ...(flushes
      ? ["this device flushes FP32 subnormals to zero, so no kernel on it can equal the oracle on them"]
      : []),
    ...(accuracyOf(card, card.pre_timing)?.warnings ?? []),
    ...(timing
      ? [
          ...timingWarnings(timing),
          ...(isFalseGain ? [] : freshWarnings(plan, card, timing)),
          ...limitWarnings(plan, card, timing),
        ]
      : []),
    ...shortcutWarnings(gates),
  ];
}

/** Each first mismatch in full. */
export function diagnosesOf({ cases }: Findings): MismatchWords[] {
  return cases.flatMap(({ card }) => {
    const telling = card.mismatches.filter(({ against }) => against !== "repeat");
    return (telling.length > 0 ? telling : card.mismatches).map(describeMismatch);
  });
}

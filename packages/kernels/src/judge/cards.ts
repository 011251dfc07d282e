import { type Gate, overallVerdict } from "@lanegate/core";
import type { CardObservation, KernelFigures, KernelPlan } from "@lanegate/schema";
import { combine } from "../measure/cases.js";
import { type CardJudgement, judgeCard } from "./card.js";
import { gate, unmeasured } from "./gate.js";
import { describeMismatch, type MismatchWords } from "./mismatch-words.js";
import type { Scope } from "./scope.js";
import { minSavingMs, timingWarnings } from "./speed-gates.js";

export interface Findings {
  /** With several cards, an id ends in `@` and its card. */
  readonly gates: Gate[];
  readonly cards: CardJudgement[];
  readonly figures: KernelFigures;
  readonly warnings: string[];
}

/** Every card must pass by itself: no average rescues one. */
export function judgeCards(plan: KernelPlan, observed: readonly CardObservation[], scope: Scope): Findings {
  const several = plan.cards.length > 1;
  const cards = plan.cards
    .flatMap(({ id }) => observed.find((card) => card.id === id) ?? [])
    .map((card) => judgeCard(plan, card, scope));
  const gates = plan.cards.flatMap(({ id }) => {
    const own = cards.find(({ card }) => card.id === id)?.gates ?? [
      unmeasured("candidate_runs", null, "this card's turn never came"),
    ];
    return own.map((each) => (several ? { ...each, id: `${each.id}@${id}` } : each));
  });
  const digests = cards.map(({ card }) => outputsSha256(card, scope));
  if (several && scope.compares) gates.push(agreementGate(plan, cards, digests));

  const exactness = gates.filter(({ id }) => /^(exact|repeatable|cards_agree|candidate_runs)/.test(id));
  const figures: KernelFigures = {
    exact: scope.compares && plan.exactness.ulp_tolerance === null && overallVerdict(exactness) === "pass",
    ulp_tolerance: plan.exactness.ulp_tolerance,
    route_maps: plan.workload.route_maps,
    launch_mode: plan.timing.mode,
    cards: cards.map(({ card, timing }, at) => ({
      id: card.id,
      device: card.candidate?.device?.name ?? "",
      outputs_sha256: digests[at] ?? null,
      min_saving_ms: timing && minSavingMs(plan, timing),
      timing,
    })),
  };
  const warnings = cards.flatMap((each) =>
    warningsOf(each).map((text) => (several ? `card ${each.card.id}: ${text}` : text)),
  );
  return { gates, cards, figures, warnings };
}

function outputsSha256({ pre_timing, post_timing }: CardObservation, { trials, compares }: Scope): string | null {
  const digests = [...pre_timing, ...post_timing].flatMap(({ candidate }) => candidate[0]?.values_sha256 ?? []);
  return compares && digests.length === trials.pre_timing + trials.post_timing ? combine(digests) : null;
}

function agreementGate(plan: KernelPlan, cards: readonly CardJudgement[], digests: readonly (string | null)[]): Gate {
  const observed = Object.fromEntries(cards.map(({ card }, at) => [card.id, digests[at] ?? null]));
  const known = digests.filter((digest) => digest !== null);
  const odd = cards.find((_, at) => digests[at] !== null && digests[at] !== known[0]);
  const agree = known.length === plan.cards.length ? true : null;
  const reason = agree
    ? `the outputs have one digest on all ${known.length} cards`
    : "not every card gave all its outputs";
  const found = odd
    ? gate("cards_agree", false, observed, null, `the outputs of card ${odd.card.id} differ from the first card's`)
    : gate("cards_agree", agree, observed, null, reason);
  return { ...found, mandatory: plan.exactness.ulp_tolerance === null };
}

function warningsOf({ card, timing }: CardJudgement): string[] {
  const flushes = card.candidate?.device?.keeps_subnormals === false;
  return [
    ...(flushes
      ? ["this device flushes FP32 subnormals to zero, so no kernel on it can equal the oracle on them"]
      : []),
    ...(timing ? timingWarnings(timing) : []),
  ];
}

/** Each first mismatch in full. */
export function diagnosesOf({ cards }: Findings): MismatchWords[] {
  return cards.flatMap(({ card }) => {
    const telling = card.mismatches.filter(({ against }) => against !== "repeat");
    return (telling.length > 0 ? telling : card.mismatches).map(describeMismatch);
  });
}

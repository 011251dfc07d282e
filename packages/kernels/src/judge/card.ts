import type { Gate } from "@lanegate/core";
import type { CardObservation, KernelPlan, KernelTiming } from "@lanegate/schema";
import { conductGates, controlGate, exactnessGates } from "./output-gates.js";
import type { Scope } from "./scope.js";
import { shortcutGates } from "./shortcut-gates.js";
import { speedGates } from "./speed-gates.js";
import { warmTimingOf } from "./statistics.js";
import { identityGate, quietGate, runsGate } from "./worker-gates.js";

export interface CardJudgement {
  readonly card: CardObservation;
  readonly gates: Gate[];
  /** `null` unless every block was timed. */
  readonly timing: KernelTiming | null;
}

/** The gates of one card, those that explain the others first. */
export function judgeCard(plan: KernelPlan, card: CardObservation, scope: Scope): CardJudgement {
  const timing = warmTimingOf(plan, card);
  const [outputs, conduct] = [scope.compares ? exactnessGates(plan, card, scope) : [], conductGates(plan, card, scope)];
  // A second call meets the input that the first has changed, and is wrong for that alone.
  const causes = plan.problem ? conduct.filter(({ id }) => id === "inputs_unchanged") : [];
  const soundness = [
    runsGate(card),
    identityGate(plan, card),
    ...(scope.withControl ? [controlGate(plan, card)] : []),
    ...new Set([...causes, ...outputs, ...conduct]),
    quietGate(plan, card),
  ];
  // Once the harness has failed on a card, what its clock said is no evidence against the candidate.
  const trusted = soundness.slice(0, 2).every(({ verdict }) => verdict !== "unknown") ? timing : null;
  const speed = scope.speed === "unjudged" ? [] : speedGates(plan, trusted);
  return {
    card,
    timing: trusted,
    gates: [
      ...soundness,
      ...shortcutGates(plan, card, trusted, scope),
      ...speed.map((each) => ({ ...each, mandatory: scope.speed === "mandatory" })),
    ],
  };
}

/** Whether it is worth going on: no gate but those on speed has failed so far. */
export function isSound(plan: KernelPlan, card: CardObservation, scope: Scope): boolean {
  return judgeCard(plan, card, { ...scope, speed: "unjudged" }).gates.every(
    (each) => !each.mandatory || each.verdict !== "fail",
  );
}

import { type Gate, verdictOf } from "@lanegate/core";
import type { CounterCardPlan, CounterGate, CounterLeg, CounterObservations, CounterPlan } from "@lanegate/schema";
import { POLICIES } from "../policy.js";
import type { Finding, Pair } from "./finding.js";
import { judgeCalls, judgeGeometry, judgeLaunches, judgeRegisters, judgeSpills } from "./launches.js";
import { judgeMeasure, judgeValidSamples } from "./samples.js";

const PAIRS = [
  ["A1", "B1"],
  ["A2", "B2"],
] as const;

const JUDGES: Partial<Record<CounterGate, (pair: Pair) => Finding>> = {
  calls: judgeCalls,
  launches: judgeLaunches,
  geometry: judgeGeometry,
  spills: judgeSpills,
  registers: judgeRegisters,
  valid_samples: judgeValidSamples,
};

/** One gate's finding for one pair on one card. */
export interface PairFinding extends Finding {
  readonly card: string;
  readonly pair: string;
  readonly gate: CounterGate;
  readonly mandatory: boolean;
}

function legOf({ legs }: CounterObservations, card: string, leg: CounterLeg["leg"]): CounterLeg {
  const found = legs.find((observed) => observed.card === card && observed.leg === leg);
  return found ?? { card, leg, calls: null, driver: null, samples: null, problem: "it did not run", elapsed_ms: 0 };
}

function gatesOn(card: CounterCardPlan): CounterGate[] {
  const { mandatory, reported } = POLICIES[card.family];
  return [...new Set([...mandatory, ...card.mandatory, ...reported])];
}

export function findingsOf(plan: CounterPlan, observations: CounterObservations): PairFinding[] {
  return plan.cards.flatMap((card) =>
    PAIRS.flatMap(([a, b]) => {
      const pair = {
        plan,
        card,
        control: legOf(observations, card.card, a),
        candidate: legOf(observations, card.card, b),
        controlAgain: legOf(observations, card.card, a === "A1" ? "A2" : "A1"),
      };
      return gatesOn(card).map((gate) => ({
        ...(JUDGES[gate]?.(pair) ?? judgeMeasure(pair, gate)),
        card: card.card,
        pair: `${a}-${b}`,
        gate,
        mandatory: card.mandatory.includes(gate),
      }));
    }),
  );
}

export function gateOf({ card, pair, gate, mandatory, holds, observed, threshold, reason }: PairFinding): Gate {
  return { id: `${gate}/${pair}@${card}`, verdict: verdictOf(holds), mandatory, observed, threshold, reason };
}

/** Phase B's gates. Each stands for one pair on one card, so that no average can rescue another. */
export function judgeCounters(plan: CounterPlan, observations: CounterObservations): Gate[] {
  return findingsOf(plan, observations).map(gateOf);
}

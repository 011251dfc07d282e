import { argument, checkArguments } from "@lanegate/core";
import { sum } from "@lanegate/core/stats";
import type {
  CounterCardPlan,
  CounterGate,
  CounterObservations,
  CounterPlan,
  Judgement,
  KernelFigures,
} from "@lanegate/schema";
import { planArgument } from "../../arguments.js";
import { firstTrouble } from "../../judge/gate.js";
import { formatMs } from "../../judge/words.js";
import { POLICIES } from "../policy.js";
import { findingsOf, gateOf, judgeCounters, type PairFinding } from "./judge.js";

/** The lab's rule: below this, the endpoint's noise hides the gain. */
const WORTH_AN_ENDPOINT_RUN_MS = 0.3;
/** These hold for the control alone, so a rehearsal that fails one shows that the run would too. */
const OF_THE_SETUP: readonly CounterGate[] = ["calls", "launches", "geometry", "valid_samples"];
const OF_THE_CANDIDATE: readonly CounterGate[] = ["spills", "registers"];

export function caveatsOf({ cards }: CounterPlan): string[] {
  return [...new Set([...cards.map(({ family }) => POLICIES[family].caveat), ...cards.flatMap(gapsOf)])];
}

/** The bytes that other cards of its family are held to, and this one cannot be. */
function gapsOf({ card, family, profiler, mandatory }: CounterCardPlan): string[] {
  const gaps = POLICIES[family].mandatory.filter((gate) => gate.endsWith("_bytes") && !mandatory.includes(gate));
  const why = profiler === null ? "unitrace reads no counters of an OpenCL kernel" : "it has no such counter";
  return gaps.length === 0 ? [] : [`on card ${card}, ${gaps.join(" and ")} cannot be measured: ${why}`];
}

/** Phase B's verdict: of a run, given Phase A's figures, or of a rehearsal. It needs no device or profiler. */
export function judgePhaseB(
  plan: CounterPlan,
  observations: CounterObservations,
  phaseA: Pick<KernelFigures, "cards"> | "rehearsal",
): Judgement {
  checkArguments("judgePhaseB", { plan: [planArgument, plan], observations: [argument.object, observations] });
  if (phaseA === "rehearsal") return judgeRehearsal(plan, observations);
  const savingOn = (card: string): number | null =>
    phaseA.cards.find(({ id }) => id === card)?.timing?.saving_ms.median ?? null;
  const gates = judgeCounters(plan, observations);
  const caveats = caveatsOf(plan);
  const cards = plan.cards.map(({ card, profiler }) => ({ card, profiler, saving_ms: savingOn(card) }));
  const common = { gates, warnings: caveats, figures: { cards, caveats, banked_saving_ms: null } };
  const stop = firstTrouble(gates);
  if (stop?.verdict === "fail") {
    return {
      ...common,
      headline: `${stop.id} fails: ${stop.reason}`,
      conclusion: "not_proven",
      next_action: "the saving is not confirmed: mend what the failed gate names, then prepare a new campaign",
    };
  }
  if (stop !== undefined) return { ...common, headline: `${stop.id} is ${stop.reason}`, conclusion: "unmeasured" };

  const savings = cards.map(({ saving_ms }) => saving_ms);
  if (!savings.every((saving) => saving !== null))
    throw new RangeError("counters were read on a card that was not timed");
  const banked = Math.min(...savings);
  const where = cards.length > 1 ? `, the smallest saving of ${cards.length} cards` : "";
  const onlyCalls = plan.cards.every(({ mandatory }) => mandatory.join() === "calls");
  return {
    ...common,
    headline: `${onlyCalls ? "call counts hold, which proves little" : "the mandatory counters hold in both pairs"}; confirmed ${formatMs(banked)} a cycle${where}`,
    figures: { ...common.figures, banked_saving_ms: banked },
    conclusion: "faster",
    next_action:
      banked >= WORTH_AN_ENDPOINT_RUN_MS
        ? "look for the saving at the endpoint: add `endpoint` to a campaign"
        : `save more: a server will show it once separate savings add up to ${WORTH_AN_ENDPOINT_RUN_MS} ms a cycle`,
  };
}

/** What a finding with the control in both arms says about the run to come. */
function rehearsed(finding: PairFinding, plan: CounterPlan): PairFinding {
  const { gate, holds, observed, reason } = finding;
  if (gate === "geometry" && holds !== false && observed !== null) {
    const declared = plan.cards.find(({ card }) => card === finding.card)?.candidate.geometry !== null;
    return declared
      ? { ...finding, holds: true, reason: "can be measured" }
      : { ...finding, holds: null, reason: "not measured: counters.expect.candidate.geometry declares none" };
  }
  if (holds === null || OF_THE_SETUP.includes(gate)) return finding;
  return { ...finding, holds: true, reason: `can be measured; with the control in both arms, ${reason}` };
}

/** With the control in both arms, a gate passes if it can be measured. */
function judgeRehearsal(plan: CounterPlan, observations: CounterObservations): Judgement {
  const cards = plan.cards.map((card) => ({ ...card, candidate: card.control }));
  const findings = findingsOf({ ...plan, cards }, observations);
  const gates = findings.map((finding) => gateOf(rehearsed(finding, plan)));
  const noisy = findings.filter(
    ({ gate, mandatory, holds }) =>
      mandatory && holds === false && ![...OF_THE_SETUP, ...OF_THE_CANDIDATE].includes(gate),
  );
  const stop = firstTrouble(gates);
  return {
    gates,
    headline:
      stop === undefined ? "every mandatory counter can be measured" : `${stop.id} is mandatory; ${stop.reason}`,
    warnings: [
      ...noisy.map(
        ({ gate, card, reason }) =>
          `${gate} on card ${card} is noisier than its limit: control against control, ${reason}`,
      ),
      ...plan.cards.flatMap(gapsOf),
    ],
    run_estimate_ms: sum(observations.legs.map((leg) => leg.elapsed_ms)),
  };
}

import { counted } from "@lanegate/core";
import type { CardObservation, KernelSection, KernelTrial } from "@lanegate/schema";
import { blindSpotsOf } from "../judge/blind-spots.js";
import { isSound } from "../judge/card.js";
import { judgeCards } from "../judge/cards.js";
import { discrepancyOf } from "../judge/compare.js";
import { type Scope, wholeScope } from "../judge/scope.js";
import type { Lane } from "../lane/lane.js";
import { checkEpochs } from "../measure/epochs.js";
import { Pair } from "../measure/pair.js";
import { describeWorkload, prepareQuickly, type QuickOptions, type QuickResult, resultOf } from "./common.js";

export interface CheckOptions extends QuickOptions {
  /** Whether to compare with the control too. Where there is no oracle, it always is. */
  readonly withControl?: boolean;
}

/** Holds the section's candidate against the reference on every epoch. Nothing is timed. */
export async function checkKernel(section: KernelSection, options: CheckOptions = {}): Promise<QuickResult> {
  const alone = !options.withControl && section.tensors === undefined && section.reference !== "control";
  const lane = await prepareQuickly(alone ? { ...section, control: section.candidate } : section, options);
  const result = await checkLane(lane, { withControl: !alone });
  return result.verdict === "pass" ? { ...result, warnings: [...result.warnings, ...blindSpotsOf(lane.plan)] } : result;
}

export async function checkLane(
  lane: Lane,
  options: { withControl: boolean; stopEarly?: boolean },
): Promise<QuickResult> {
  const { plan } = lane;
  const { withControl, stopEarly = false } = options;
  const trials = { ...wholeScope(plan).trials, timing: 0 };
  const scope: Scope = { withControl, trials, compares: true, speed: "unjudged" };
  const until = (trial: KernelTrial): boolean =>
    stopEarly && discrepancyOf(trial, "candidate", plan.exactness) !== null;
  const cards: CardObservation[] = [];
  for (const card of lane.cards) {
    const observed = await Pair.observe(lane, card, { withControl }, async (pair) => {
      await checkEpochs(pair, "pre_timing", { until });
      if (!stopEarly || isSound(plan, pair.observation(), scope)) await checkEpochs(pair, "post_timing", { until });
    });
    cards.push(observed);
  }
  return resultOf(plan, judgeCards(plan, cards, scope), () => {
    const { ulp_tolerance } = plan.exactness;
    const maps = plan.gather === null ? "" : `, ${plan.workload.route_maps === "any" ? "any" : "canonical"} route map`;
    const epochs = counted(trials.pre_timing + trials.post_timing, "epoch");
    return `${plan.candidate.name} is ${ulp_tolerance === null ? "exact" : `within ${ulp_tolerance} ULP`} on ${epochs} (${describeWorkload(plan)}${maps})`;
  });
}

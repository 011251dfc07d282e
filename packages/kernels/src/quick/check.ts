import { checkArguments, counted } from "@lanegate/core";
import type { CardObservation, KernelFigures, KernelPlan, KernelSection, KernelTrial } from "@lanegate/schema";
import { optionsArgument, sectionArgument } from "../arguments.js";
import { inWorkshop } from "../arms/workshop.js";
import { blindSpotsOf } from "../judge/blind-spots.js";
import { isSound } from "../judge/card.js";
import { judgeCards } from "../judge/cards.js";
import { discrepancyOf } from "../judge/compare.js";
import { rightWords } from "../judge/headlines.js";
import { type ScopeOf, wholeScope } from "../judge/scope.js";
import type { Lane } from "../lane/lane.js";
import { checkEpochs } from "../measure/epochs.js";
import { Pair } from "../measure/pair.js";
import { EVERY_PROBE, runProbes } from "../measure/probes.js";
import { operationOf } from "../operation/registry.js";
import { describeWorkload, prepareQuickly, type QuickOptions, type QuickResult, resultOf } from "./common.js";

export interface CheckOptions extends QuickOptions {
  /** Whether to compare with the control too. Where there is no oracle, it always is. */
  readonly withControl?: boolean;
}

/** Holds the section's candidate against the reference on every epoch. Nothing is timed. */
export async function checkKernel(section: KernelSection, options: CheckOptions = {}): Promise<QuickResult> {
  checkArguments("checkKernel", {
    section: [sectionArgument.partial({ control: true }), section],
    options: [optionsArgument, options],
  });
  const alone = !options.withControl && operationOf(section).hasOracle && section.reference !== "control";
  return inWorkshop(options, async (within) => {
    const lane = await (alone
      ? prepareQuickly({ ...section, control: section.candidate }, within, ["candidate"])
      : prepareQuickly(section, within));
    const result = await checkLane(lane, { withControl: !alone });
    return result.verdict === "pass"
      ? { ...result, warnings: [...result.warnings, ...blindSpotsOf(lane.plan)] }
      : result;
  });
}

export async function checkLane(
  lane: Lane,
  options: { withControl: boolean; stopEarly?: boolean },
): Promise<QuickResult> {
  const { plan } = lane;
  const { withControl, stopEarly = false } = options;
  const scopeOf: ScopeOf = (each) => {
    const trials = { ...wholeScope(each).trials, timing: 0 };
    return { withControl, trials, compares: true, speed: "unjudged" };
  };
  const until = (trial: KernelTrial): boolean =>
    stopEarly && discrepancyOf(trial, "candidate", plan.exactness) !== null;
  const cards: CardObservation[] = [];
  for (const card of lane.cards) {
    const observed = await Pair.observe(lane, card, { withControl, isTrial: true }, async (pair) => {
      await checkEpochs(pair, "pre_timing", { until });
      const isRight = (): boolean => isSound(pair.lane.plan, pair.observation(), scopeOf(pair.lane.plan));
      if (!stopEarly || isRight()) await checkEpochs(pair, "post_timing", { until });
      if (isRight()) await runProbes(pair, EVERY_PROBE);
    });
    cards.push(...observed);
  }
  const findings = judgeCards(plan, cards, scopeOf);
  return resultOf(lane, findings, () => headlineOf(plan, findings.figures));
}

function headlineOf(plan: KernelPlan, figures: KernelFigures): string {
  const { gather, problem, workload } = plan;
  const right = `${plan.candidate.name} is ${rightWords(plan, figures)}`;
  if (problem !== undefined) return `${right} in ${counted(problem.cases.length, "case")} of ${problem.file}`;
  const maps = gather === null ? "" : `, ${workload.route_maps === "any" ? "any" : "canonical"} route map`;
  const epochs = counted(workload.pre_timing_epochs + workload.post_timing_epochs, "epoch");
  return `${right} on ${epochs} (${describeWorkload(plan)}${maps})`;
}

import { median } from "@lanegate/core/stats";
import { corpusSpec } from "@lanegate/fixtures";
import type { CardObservation, KernelPlan, KernelSection, KernelTiming } from "@lanegate/schema";
import { isSound } from "../judge/card.js";
import { judgeCards } from "../judge/cards.js";
import type { Scope } from "../judge/scope.js";
import { LEAST_CONFIDENCE, speedOver } from "../judge/words.js";
import type { Lane } from "../lane/lane.js";
import { timeBlocks } from "../measure/blocks.js";
import { checkEpochs } from "../measure/epochs.js";
import { Pair } from "../measure/pair.js";
import { ROLES } from "../roles.js";
import { describeWorkload, prepareQuickly, type QuickResult, resultOf, type TimedOptions } from "./common.js";
import { type BenchCard, type Limits, measureLimits, rateCard, rateWarnings } from "./limits.js";

const BLOCKS = 15;
const EPOCHS = 16;
/** The cycles of a timed arm are chosen so that the slower arm takes about this long. */
const ARM_MS = 25;
const MAX_CYCLES = 64;

export interface BenchResult extends QuickResult {
  readonly control: string;
  readonly candidate: string;
  readonly workload: string;
  readonly timing: Pick<KernelPlan["timing"], "blocks" | "cycles" | "calls" | "mode">;
  /** Those that were timed to the end. */
  readonly cards: BenchCard[];
}

/**
 * Times the candidate against the control as a campaign would, after a short check. It is never evidence, and its
 * verdict is only about the outputs: a slower candidate passes.
 */
export async function benchKernel(section: KernelSection, options: TimedOptions = {}): Promise<BenchResult> {
  const timing = { blocks: BLOCKS, ...section.timing };
  const lane = await prepareQuickly({ ...section, timing, corpus: shortCorpus(section) }, options);
  const { name, sha256 } = lane.plan.candidate;
  const attempt = await options.onAttempt?.({ name, sha256 });
  const result = await benchLane(lane, { epochs: EPOCHS, limits: true });
  await attempt?.conclude(result.headline);
  return result;
}

function shortCorpus({ corpus, tensors }: KernelSection): KernelSection["corpus"] {
  if (tensors !== undefined || corpus?.dir !== undefined || corpus?.recipe === "laguna-m8-v1") return corpus;
  return { ...corpus, epochs: Math.min(EPOCHS, corpusSpec(corpus).epochs) };
}

export async function benchLane(planned: Lane, options: { epochs: number; limits: boolean }): Promise<BenchResult> {
  const given = planned.options.section.timing ?? {};
  const { input_sets, blocks } = planned.plan.timing;
  const sizes = { calls: given.calls ?? input_sets, warmup_cycles: given.warmup_cycles ?? 2 };
  const lane = { ...planned, plan: { ...planned.plan, timing: { ...planned.plan.timing, ...sizes } } };
  const trials = {
    pre_timing: Math.min(options.epochs, lane.workload.preTimingEpochs),
    timing: blocks,
    post_timing: 0,
  };
  const scope: Scope = { withControl: true, trials, compares: true, speed: "unjudged" };
  const observed: CardObservation[] = [];
  const limits = new Map<string, Limits>();
  let { cycles } = given;
  for (const card of lane.cards) {
    const observation = await Pair.observe(lane, card, { withControl: true }, async (pair) => {
      await checkEpochs(pair, "pre_timing", { limit: options.epochs });
      if (!isSound(lane.plan, pair.observation(), scope)) return;
      cycles ??= cyclesFor(pair.observation(), sizes.calls);
      await timeBlocks(pair, { cycles });
      if (options.limits) limits.set(card.id, await measureLimits(pair, cycles));
    });
    observed.push(observation);
  }

  const plan = { ...lane.plan, timing: { ...lane.plan.timing, cycles: cycles ?? 1 } };
  const findings = judgeCards(plan, observed, scope);
  const cards = findings.figures.cards.flatMap(({ id, device, timing }) =>
    timing ? [rateCard(plan, { id, device, warm: timing }, limits.get(id))] : [],
  );
  const result = resultOf(plan, findings, () => headlineOf(plan, weakestOf(cards)));
  return {
    ...result,
    warnings: [...result.warnings, ...cards.flatMap((card) => rateWarnings(plan, card))],
    control: plan.control.name,
    candidate: plan.candidate.name,
    workload: describeWorkload(plan),
    timing: { blocks, cycles: plan.timing.cycles, calls: sizes.calls, mode: plan.timing.mode },
    cards,
  };
}

function cyclesFor({ pre_timing }: CardObservation, calls: number): number {
  const callMs = ROLES.map((arm) => median(pre_timing.map((trial) => trial[arm][1]?.elapsed_ms ?? 0)));
  return Math.max(1, Math.min(MAX_CYCLES, Math.round(ARM_MS / (calls * Math.max(...callMs)))));
}

export function weakestOf(cards: readonly BenchCard[]): KernelTiming {
  return cards.map(({ warm }) => warm).reduce((least, each) => (each.ratio.median < least.ratio.median ? each : least));
}

function headlineOf({ control, candidate }: KernelPlan, { ratio }: KernelTiming): string {
  return `${speedOver(control.name, ratio)}: ${candidate.name} ${speedOf(ratio)}`;
}

function speedOf({ low, high, confidence }: KernelTiming["ratio"]): string {
  if (confidence < LEAST_CONFIDENCE) return "needs more blocks to be told from it";
  if (low > 1) return "is faster";
  return high < 1 ? "is slower" : "cannot be told from it";
}

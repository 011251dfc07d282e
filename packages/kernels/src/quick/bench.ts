import { checkArguments, messageOf } from "@lanegate/core";

import type {
  CardObservation,
  CountersSection,
  KernelFigures,
  KernelPlan,
  KernelSection,
  KernelTiming,
  KernelTrial,
} from "@lanegate/schema";
import { optionsArgument, sectionArgument } from "../arguments.js";
import { inWorkshop } from "../arms/workshop.js";
import { isSound } from "../judge/card.js";
import { judgeCards } from "../judge/cards.js";
import { discrepancyOf } from "../judge/compare.js";
import { otherTimingsOf } from "../judge/fresh.js";
import { rightWords, shrunkWords, slowerWords } from "../judge/headlines.js";
import type { ScopeOf } from "../judge/scope.js";
import { isSpeedGate } from "../judge/speed-gates.js";
import { LEAST_CONFIDENCE, speedOver } from "../judge/words.js";
import { retimed } from "../lane/cases.js";
import type { Lane } from "../lane/lane.js";
import { pacedSizes } from "../lane/pace.js";
import { timeBlocks } from "../measure/blocks.js";
import { checkEpochs } from "../measure/epochs.js";
import { timeFreshBlocks } from "../measure/fresh.js";
import { slowerCallMs } from "../measure/pace.js";
import { Pair } from "../measure/pair.js";
import { measurePeaks } from "../measure/peaks.js";
import { runProbes } from "../measure/probes.js";
import { MISSED_BY_GRAPH } from "../measure/replay.js";
import { operationOf } from "../operation/registry.js";
import { failureBehind } from "../protocol/worker-process.js";
import { ROLES } from "../roles.js";
import { updatesInPlace } from "../workload/tensors.js";
import { describeWorkload, prepareQuickly, type QuickResult, resultOf, type TimedOptions } from "./common.js";
import { planPreview } from "./counters.js";
import { type BenchCard, floorWarnings, measureFloor, rateCard } from "./limits.js";

const BLOCKS = 15;
/** The next save is near. These give an interval that is as sure, and somewhat wider. */
const WATCHED_BLOCKS = 9;
const EPOCHS = 16;
/** The judge runs the reference on every family anyway. As the control, it needs only these to show its pace. */
const REFERENCE_EPOCHS = 3;
/** The cycles of a timed arm are chosen so that the slower arm takes about this long. */
const ARM_MS = 25;
const MAX_CYCLES = 64;
/** A problem has many cases to get through. */
const PACED_ARM_MS = 3;
/** The fewest blocks that give a 95% interval with one to spare, for calls that take longer than this. */
const SLOW_BLOCKS = 7;
const SLOW_CALL_MS = 10;

type Sizes = Pick<KernelPlan["timing"], "calls" | "cycles" | "input_sets" | "warmup_cycles">;

interface Extent {
  readonly epochs: number;
  readonly limits: boolean;
}

interface Benched {
  readonly result: BenchResult;
  /** The epochs before are launched one by one, and nothing is timed unless both arms were right in those. */
  readonly isWrongWhileTimed: boolean;
}

export interface BenchOptions extends TimedOptions {
  /** Profiles both arms too, as a campaign with this `counters` section would. */
  readonly counters?: CountersSection;
}

export interface BenchResult extends QuickResult {
  readonly control: string;
  readonly candidate: string;
  readonly workload: string;
  readonly timing: Pick<KernelPlan["timing"], "blocks" | "cycles" | "calls" | "mode">;
  /** Those that were timed to the end. A problem has one for each card and case. */
  readonly cards: BenchCard[];
}

/**
 * Times the candidate against the control as a campaign would, after a short check. It is never evidence, and its
 * verdict is about the outputs: a slower candidate passes, unless it is clearly slower in a case of a problem.
 */
export async function benchKernel(given: KernelSection, options: BenchOptions = {}): Promise<BenchResult> {
  checkArguments("benchKernel", { section: [sectionArgument, given], options: [optionsArgument, options] });
  const section = operationOf(given).shorten?.(given, EPOCHS) ?? given;
  return inWorkshop(options, async (within) => {
    const blocks = within.workshop.isWatched ? WATCHED_BLOCKS : BLOCKS;
    const prepared = await prepareQuickly({ ...section, timing: { blocks, ...section.timing } }, within);
    const isSlow =
      given.timing?.blocks === undefined && prepared.workloads.some(({ pace }) => pace && pace.callMs > SLOW_CALL_MS);
    const lane = isSlow ? { ...prepared, plan: retimed(prepared.plan, () => ({ blocks: SLOW_BLOCKS })) } : prepared;
    const { name, sha256 } = lane.plan.candidate;
    const preview = options.counters && (await planPreview(lane, options.counters));
    const attempt = await options.onAttempt?.({ name, sha256 });
    // Each of a problem's epochs is a family of inputs that finds faults of its own.
    const result = await benchInAnyMode(lane, lane.plan.problem ? Number.POSITIVE_INFINITY : EPOCHS);
    await attempt?.conclude(result.headline);
    return preview && result.verdict === "pass" ? preview(result) : result;
  });
}

/** Unless a mode was asked for, an arm of a problem that a graph cannot hold is timed with eager launches. */
export async function benchInAnyMode(lane: Lane, epochs: number): Promise<BenchResult> {
  const bench = (each: Lane): Promise<Benched> => observeBench(each, { epochs, limits: true });
  const { plan, options } = lane;
  if (!plan.problem || plan.timing.mode === "eager" || options.section.timing?.mode) return (await bench(lane)).result;
  const eagerly = async (why: string): Promise<BenchResult> => {
    const { result, isWrongWhileTimed } = await bench({ ...lane, plan: retimed(plan, () => ({ mode: "eager" })) });
    const warnings = isWrongWhileTimed ? [] : [`timed with eager launches, since ${why}`];
    return { ...result, warnings: [...result.warnings, ...warnings] };
  };
  const replayed = await bench(lane).catch((error: unknown) => {
    if (failureBehind(error)?.misfit === "graph") return messageOf(error);
    throw error;
  });
  if (typeof replayed === "string") return eagerly(replayed);
  return replayed.isWrongWhileTimed ? eagerly(MISSED_BY_GRAPH) : replayed.result;
}

export async function benchLane(lane: Lane, options: Extent): Promise<BenchResult> {
  return (await observeBench(lane, options)).result;
}

async function observeBench(lane: Lane, options: Extent): Promise<Benched> {
  const scopeOf: ScopeOf = ({ workload, timing }) => ({
    withControl: true,
    trials: { pre_timing: Math.min(options.epochs, workload.pre_timing_epochs), timing: timing.blocks, post_timing: 0 },
    compares: true,
    speed: "unjudged",
  });
  const controlLimit = lane.plan.problem && lane.plan.control.name === "reference" ? REFERENCE_EPOCHS : undefined;
  const observed: CardObservation[] = [];
  const floors = new Map<string, number | null>();
  // By case. The first card decides for all.
  const sizes = new Map<number | undefined, Sizes>();
  for (const card of lane.cards) {
    const cases = await Pair.observe(lane, card, { withControl: true, isTrial: true }, async (pair) => {
      await checkEpochs(pair, "pre_timing", { limit: options.epochs, controlLimit });
      const seen = pair.observation();
      if (!isSound(pair.lane.plan, seen, scopeOf(pair.lane.plan))) return;
      sizes.set(seen.case, sizes.get(seen.case) ?? (await sizesFor(pair)));
      pair.retime(sizes.get(seen.case) ?? {});
      await timeBlocks(pair);
      await timeFreshBlocks(pair, scopeOf(pair.lane.plan), options.limits ? ["cold", "hot"] : []);
      if (!options.limits) return;
      await measurePeaks(pair);
      floors.set(`${card.id} ${seen.case}`, await measureFloor(pair));
      await runProbes(pair, ["threads", "weights"]);
    });
    observed.push(...cases);
  }

  const plan = retimed(lane.plan, ({ problem }) => sizes.get(problem?.cases[0]?.index) ?? {});
  const findings = judgeCards(plan, observed, scopeOf);
  const rated = findings.cases.flatMap(({ plan: own, card, timing }) => {
    if (timing === null) return [];
    const where = { id: card.id, device: card.candidate?.device?.name ?? "", case: own.problem?.cases[0]?.name };
    const { cold = null, ...others } = otherTimingsOf(own, card);
    const launch_floor_ms = floors.get(`${card.id} ${card.case}`) ?? null;
    const limits = { cold, launch_floor_ms, peak_bytes_per_second: card.limits?.peak_bytes_per_second ?? null };
    return [{ own, card: rateCard(own, { ...where, warm: timing, ...others, ...limits }) }];
  });
  const headline = (): string => headlineOf(plan, findings.figures) + shrunkWords(findings.cases);
  const result = resultOf({ ...lane, plan }, findings, headline);
  const isRight = findings.gates.every(
    ({ id, mandatory, verdict }) => !mandatory || verdict === "pass" || (isSpeedGate(id) && verdict === "fail"),
  );
  const { blocks, cycles, calls, mode } = plan.timing;
  const whole = {
    ...result,
    headline: isRight ? headline() : result.headline,
    warnings: [...new Set([...result.warnings, ...rated.flatMap(({ own, card }) => floorWarnings(own, card))])],
    control: plan.control.name,
    candidate: plan.candidate.name,
    workload: describeWorkload(plan),
    timing: { blocks, cycles, calls, mode },
    cards: rated.map(({ card }) => card),
  };
  const isWrong = (trial: KernelTrial): boolean => ROLES.some((arm) => discrepancyOf(trial, arm, plan.exactness));
  return { result: whole, isWrongWhileTimed: observed.some(({ timing }) => timing.some(isWrong)) };
}

/** By the slower arm's calls so far. */
async function sizesFor(pair: Pair): Promise<Sizes> {
  const { plan, workload, options } = pair.lane;
  const { timing: given = {} } = options.section;
  const callMs = await slowerCallMs(pair);
  const { input_sets } = plan.timing;
  if (workload.pace !== undefined) {
    const inPlace = updatesInPlace(workload.tensors);
    return pacedSizes({ callMs, turnMs: PACED_ARM_MS, setsThatFit: input_sets, inPlace }, given);
  }
  const { calls = input_sets, warmup_cycles = 2 } = given;
  const { cycles = Math.max(1, Math.min(MAX_CYCLES, Math.round(ARM_MS / (calls * callMs)))) } = given;
  return { calls, cycles, warmup_cycles, input_sets };
}

/** The timing of the card with the lowest ratio; for a problem, of all its cases together. */
export function weakestOf({ cards }: Pick<KernelFigures, "cards">): KernelTiming {
  const timings = cards.flatMap(({ timing }) => timing ?? []);
  return timings.reduce((least, each) => (each.ratio.median < least.ratio.median ? each : least));
}

function headlineOf(plan: KernelPlan, figures: KernelFigures): string {
  const { ratio } = weakestOf(figures);
  const lead = `${speedOver(plan.control.name, ratio)}: ${plan.candidate.name}`;
  if (plan.problem === undefined) return `${lead} ${speedOf(ratio)}`;
  return `${lead} is ${rightWords(plan, figures)}, ${slowerWords(figures) ?? `and ${speedOf(ratio)}`}`;
}

function speedOf({ low, high, confidence }: KernelTiming["ratio"]): string {
  if (confidence < LEAST_CONFIDENCE) return "needs more blocks to be told from it";
  if (low > 1) return "is faster";
  return high < 1 ? "is slower" : "cannot be told from it";
}

import { median, medianInterval, quantile, signTest, sum } from "@lanegate/core/stats";
import type { ArmRole, CardObservation, KernelLook, KernelPlan, KernelTiming } from "@lanegate/schema";

/** Stands in for a time that the clock could not tell from 0, so that every ratio is finite. */
const TICK_MS = 1e-6;
/** An effect is flagged when it is both this unlikely by chance and this large. */
const FLAG = { pValue: 0.01, percent: 1 };

type Look = Pick<KernelLook, "elapsed_ms">;

/** The deciding figures: `null` unless every block was timed. */
export function warmTimingOf({ timing }: KernelPlan, card: CardObservation): KernelTiming | null {
  const blocks = card.timing
    .slice(0, timing.blocks)
    .filter(({ control, candidate }) => control.length === 2 && candidate.length === 2);
  return blocks.length === timing.blocks ? timingOf(blocks, timing.cycles) : null;
}

/** Of blocks in which each arm had one turn, and so no order effect. */
export function timingOfTurns(blocks: KernelTiming["blocks"], cycles: number): KernelTiming {
  const twice = (elapsed_ms: number): Look[] => [{ elapsed_ms }, { elapsed_ms }];
  const trials = blocks.map((block) => ({ control: twice(block.control_ms), candidate: twice(block.candidate_ms) }));
  return timingOf(trials, cycles);
}

/** The paired statistics of timed blocks, each of `cycles` cycles an arm. */
export function timingOf(trials: readonly Record<ArmRole, readonly Look[]>[], cycles: number): KernelTiming {
  const msOf = (look?: Look): number => Math.max(TICK_MS, look?.elapsed_ms ?? 0) / cycles;
  const mean = (looks: readonly Look[]): number => sum(looks.map(msOf)) / looks.length;
  const blocks = trials.map((trial) => ({ control_ms: mean(trial.control), candidate_ms: mean(trial.candidate) }));
  const savings = blocks.map((block) => block.control_ms - block.candidate_ms);
  const saving = medianInterval(savings);
  const totals = blocks.map((block) => block.control_ms + block.candidate_ms);
  const half = Math.ceil(totals.length / 2);
  const orderOf = (arm: "control" | "candidate") =>
    effectOf(trials.map((trial) => msOf(trial[arm][1]) / msOf(trial[arm][0])));
  return {
    blocks,
    wins: savings.filter((each) => each > 0).length,
    control_ms: median(blocks.map((block) => block.control_ms)),
    candidate_ms: median(blocks.map((block) => block.candidate_ms)),
    ratio: medianInterval(blocks.map((block) => block.control_ms / block.candidate_ms)),
    saving_ms: saving,
    noise_ms: quantile(
      savings.map((each) => Math.abs(each - saving.median)),
      0.9,
    ),
    drift: effectOf(totals.slice(half).map((later, at) => later / (totals[at] as number))),
    order: { control: orderOf("control"), candidate: orderOf("candidate") },
  };
}

function effectOf(ratios: readonly number[]): KernelTiming["drift"] {
  const percents = ratios.map((ratio) => 100 * (ratio - 1));
  const [percent, pValue] = [percents.length > 0 ? median(percents) : 0, signTest(percents)];
  return { percent, p_value: pValue, flagged: pValue < FLAG.pValue && Math.abs(percent) > FLAG.percent };
}

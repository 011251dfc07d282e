/** A benchmark's times beside what the device allows. */

import { median, sum } from "@lanegate/core/stats";
import type { ArmRole, KernelPlan, KernelTiming } from "@lanegate/schema";
import { timingOf } from "../judge/statistics.js";
import { formatMs } from "../judge/words.js";
import { timeBlocks } from "../measure/blocks.js";
import type { Pair } from "../measure/pair.js";
import { measurePeaks } from "../measure/peaks.js";
import { SETUP_TIMEOUT_MS } from "../protocol/worker-process.js";
import { ROLES } from "../roles.js";
import { bytesMovedOf, bytesOf } from "../workload/tensors.js";

const COLD_BLOCKS = 7;
const FLOOR_SAMPLES = 7;
/** Above this share of an arm's time, the launches are what is being measured. */
const HIDDEN_SHARE = 0.75;
/** The peak is a measurement too. */
const PEAK_MARGIN = 1.15;

/** One arm's cycle as a rate of bytes. */
export interface BenchRate {
  readonly arm: ArmRole;
  readonly cache: "warm" | "cold";
  readonly ms: number;
  readonly bytes_per_second: number;
  readonly share_of_peak: number | null;
}

/** Every time is for one cycle. */
export interface BenchCard {
  readonly id: string;
  readonly device: string;
  /** A problem has an entry for each card and case. */
  readonly case?: string;
  readonly warm: KernelTiming;
  /** One cycle an arm, on an emptied cache. */
  readonly cold: KernelTiming | null;
  /** A cycle of empty kernels. */
  readonly launch_floor_ms: number | null;
  readonly peak_bytes_per_second: number | null;
  /** Taking each byte of a call's tensors to be moved once. */
  readonly rates: BenchRate[];
}

export type Limits = Pick<BenchCard, "cold" | "launch_floor_ms" | "peak_bytes_per_second">;

export async function measureLimits(pair: Pair, cycles: number): Promise<Limits> {
  const { calls, mode, blocks } = pair.lane.plan.timing;
  const cold = timingOf(await timeBlocks(pair, { blocks: Math.min(blocks, COLD_BLOCKS), cycles: 1, cold: true }), 1);
  pair.report("measuring the launch floor and the bandwidth", 0, 1);
  await measurePeaks(pair);
  const floors = Array.from({ length: FLOOR_SAMPLES }, () => ({ do: "floor" as const, calls, cycles, mode }));
  const reply = await pair.sessions[0]?.worker.ask(floors, [], SETUP_TIMEOUT_MS);
  const floorsMs = (reply?.results ?? []).flatMap(({ elapsed_ms }) => elapsed_ms ?? []);
  return {
    cold,
    launch_floor_ms: floorsMs.length > 0 ? median(floorsMs) / cycles : null,
    peak_bytes_per_second: pair.notes.limits?.peak_bytes_per_second ?? null,
  };
}

export function rateCard(
  plan: KernelPlan,
  card: Pick<BenchCard, "id" | "device" | "case" | "warm">,
  limits: Limits = { cold: null, launch_floor_ms: null, peak_bytes_per_second: null },
): BenchCard {
  const { peak_bytes_per_second: peak } = limits;
  const cycleBytes = plan.timing.calls * bytesMovedOf(plan);
  const ratesOf = (cache: BenchRate["cache"], timing: KernelTiming | null): BenchRate[] => {
    if (timing === null) return [];
    return ROLES.map((arm) => {
      const ms = timing[`${arm}_ms`];
      const rate = (1000 * cycleBytes) / ms;
      return { arm, cache, ms, bytes_per_second: rate, share_of_peak: peak === null ? null : rate / peak };
    });
  };
  return { ...card, ...limits, rates: [...ratesOf("warm", card.warm), ...ratesOf("cold", limits.cold)] };
}

export function rateWarnings(plan: KernelPlan, { id, rates, launch_floor_ms: floorMs }: BenchCard): string[] {
  const { mode, calls, input_sets } = plan.timing;
  const device = plan.cards.find((card) => card.id === id)?.candidate.device;
  const workingSetBytes = input_sets * sum(plan.workload.tensors.map(bytesOf));
  const outgrowsCache = workingSetBytes > 4 * (device?.cache_bytes ?? Number.POSITIVE_INFINITY);
  const warnings = rates.flatMap(({ arm, cache, ms, share_of_peak: share }) => {
    if (cache === "warm" && floorMs !== null && floorMs > HIDDEN_SHARE * ms) {
      const advice = mode === "eager" && device?.graphs ? "use graph replay" : "a larger shape shows more of it";
      return `launch overhead hides the ${arm}: empty kernels alone take ${formatMs(floorMs)} of its ${formatMs(ms)}; ${advice}`;
    }
    const readsMemory = outgrowsCache || (cache === "cold" && calls <= input_sets);
    if (!readsMemory || share === null || share <= PEAK_MARGIN) return [];
    return `the ${arm} is faster than memory allows (${Math.round(100 * share)}% of the peak, ${cache}): it may skip work, or work where the timer does not look`;
  });
  return warnings.map((warning) => (plan.cards.length > 1 ? `card ${id}: ${warning}` : warning));
}

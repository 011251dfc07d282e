/** A benchmark's times beside what the device allows. */

import { median } from "@lanegate/core/stats";
import type { ArmRole, KernelPlan, KernelTiming } from "@lanegate/schema";
import { formatMs } from "../judge/words.js";
import type { Pair } from "../measure/pair.js";
import { SETUP_TIMEOUT_MS } from "../protocol/worker-process.js";
import { ROLES } from "../roles.js";
import { bytesMovedOf } from "../workload/tensors.js";

const FLOOR_SAMPLES = 7;
/** Above this share of an arm's time, the launches are what is being measured. */
const HIDDEN_SHARE = 0.75;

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
  /** The sets of buffers that a cycle's calls take in turn. */
  readonly input_sets?: number;
  /** Cycle after cycle over several sets of buffers. This is the figure that decides. */
  readonly warm: KernelTiming;
  /** On values that the arms had never seen. */
  readonly fresh?: KernelTiming;
  /** With the same buffers in every call. */
  readonly hot?: KernelTiming;
  /** One call for each set, on an emptied cache. */
  readonly cold: KernelTiming | null;
  /** A cycle of empty kernels. */
  readonly launch_floor_ms: number | null;
  readonly peak_bytes_per_second: number | null;
  /** Taking each byte of a call's tensors to be moved once. */
  readonly rates: BenchRate[];
}

/** The time of a cycle of empty kernels. */
export async function measureFloor(pair: Pair): Promise<number | null> {
  const { calls, cycles, mode } = pair.lane.plan.timing;
  const floors = Array.from({ length: FLOOR_SAMPLES }, () => ({ do: "floor" as const, calls, cycles, mode }));
  const { results } = await pair.arm("control").worker.ask(floors, [], SETUP_TIMEOUT_MS);
  const floorsMs = results.flatMap(({ elapsed_ms }) => elapsed_ms ?? []);
  return floorsMs.length > 0 ? median(floorsMs) / cycles : null;
}

export function rateCard(plan: KernelPlan, card: Omit<BenchCard, "rates">): BenchCard {
  const { peak_bytes_per_second: peak } = card;
  const cycleBytes = plan.timing.calls * bytesMovedOf(plan);
  const ratesOf = (cache: BenchRate["cache"]): BenchRate[] => {
    const timing = card[cache];
    if (timing === null) return [];
    return ROLES.map((arm) => {
      const ms = timing[`${arm}_ms`];
      const rate = (1000 * cycleBytes) / ms;
      return { arm, cache, ms, bytes_per_second: rate, share_of_peak: peak === null ? null : rate / peak };
    });
  };
  return { ...card, input_sets: plan.timing.input_sets, rates: [...ratesOf("warm"), ...ratesOf("cold")] };
}

export function floorWarnings(plan: KernelPlan, { id, warm, launch_floor_ms: floorMs }: BenchCard): string[] {
  const device = plan.cards.find((card) => card.id === id)?.candidate.device;
  const advice =
    plan.timing.mode === "eager" && device?.graphs ? "use graph replay" : "a larger shape shows more of it";
  const place = plan.cards.length > 1 ? `card ${id}: ` : "";
  return ROLES.flatMap((arm) => {
    const ms = warm[`${arm}_ms`];
    if (floorMs === null || floorMs <= HIDDEN_SHARE * ms) return [];
    return `${place}launch overhead hides the ${arm}: empty kernels alone take ${formatMs(floorMs)} of its ${formatMs(ms)}; ${advice}`;
  });
}

/** Sizes the timing by the length of a call, so that one of 2 µs and one of 50 ms are both timed well and soon. */
import type { KernelPlan, KernelSection } from "@lanegate/schema";

/** A cycle as long as this hides what it costs to start one. */
const CYCLE_MS = 1;
const MOST_CALLS = 47;
const MOST_CYCLES = 64;
const MOST_SETS = 4;
/** Inputs that are updated in place are put back with the clock stopped, so every call of a cycle has its own. */
const MOST_SETS_IN_PLACE = 16;

type Sizes = Pick<KernelPlan["timing"], "calls" | "cycles" | "input_sets" | "warmup_cycles">;

export interface Pace {
  readonly callMs: number;
  /** How long a timed turn is to take. */
  readonly turnMs: number;
  readonly setsThatFit: number;
  readonly inPlace: boolean;
}

export function pacedSizes({ callMs, turnMs, setsThatFit, inPlace }: Pace, given: KernelSection["timing"] = {}): Sizes {
  const mostSets = clamp(setsThatFit, inPlace ? MOST_SETS_IN_PLACE : MOST_SETS);
  const { calls = clamp(CYCLE_MS / callMs, inPlace ? mostSets : MOST_CALLS) } = given;
  const { cycles = clamp(turnMs / (calls * callMs), inPlace ? MOST_SETS_IN_PLACE : MOST_CYCLES) } = given;
  return { calls, cycles, input_sets: Math.min(calls, mostSets), warmup_cycles: given.warmup_cycles ?? cycles };
}

function clamp(value: number, most: number): number {
  return Math.max(1, Math.min(most, Math.round(value)));
}

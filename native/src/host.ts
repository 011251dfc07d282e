import { argument, checkArguments } from "@lanegate/core";
import { addon } from "./addon/load.js";

const PERF_EVENTS = [
  "cycles",
  "instructions",
  "cache_references",
  "cache_misses",
  "branch_misses",
  "task_clock_ns",
  "page_faults",
] as const;

export type PerfEvent = (typeof PERF_EVENTS)[number];

/** Moves this thread to the `turn`-th CPU that it may use, counting round, and leaves it free to move on. Linux only. */
export function moveToCpu(turn: number): void {
  addon().moveToCpu(turn);
}

/** Linux's perf events, in user space, over all threads while `work` runs. One that the machine lacks is `null`. */
export function countCpuEvents(work: () => void): Record<PerfEvent, number | null> {
  checkArguments("countCpuEvents", { work: [argument.callback, work] });
  const counters = addon().startCounters();
  try {
    work();
    const counts = addon().readCounters(counters);
    const entries = PERF_EVENTS.map((event, index) => [event, counts[index] ?? null]);
    return Object.fromEntries(entries);
  } finally {
    addon().release(counters);
  }
}

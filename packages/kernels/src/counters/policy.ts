import type { CounterCardPlan, CounterGate, CounterProfiler } from "@lanegate/schema";

export type CardFamily = CounterCardPlan["family"];

interface Policy {
  readonly profiler: CounterProfiler | null;
  readonly mandatory: readonly CounterGate[];
  readonly reported: readonly CounterGate[];
  /** What a reader of the record must know about a pass on such a card. */
  readonly caveat: string;
}

const SHARES = ["active_share", "occupancy", "stall_share"] as const;

export const POLICIES: Record<CardFamily, Policy> = {
  intel: {
    profiler: "unitrace",
    mandatory: ["calls", "launches", "geometry", "spills", "valid_samples", "memory_bytes", "cache_bytes", ...SHARES],
    reported: ["registers"],
    caveat: "The unitrace observer is untested on hardware: compare its figures with the kept reports.",
  },
  nvidia: {
    profiler: "ncu",
    mandatory: ["calls", "launches", "geometry", "spills", "valid_samples", "memory_bytes", "cache_bytes"],
    reported: ["registers", ...SHARES],
    caveat:
      "On NVIDIA the shares are not mandatory by default: achieved occupancy is per active multiprocessor, " +
      "so it falls when work is spread over more of them.",
  },
  cpu: {
    profiler: "perf",
    mandatory: ["calls"],
    reported: ["instructions", "cache_misses", "cpu_time"],
    caveat:
      "On a CPU only call counts are mandatory by default. That proves little: each arm was called as often as " +
      "planned, and nothing about its memory traffic or spills.",
  },
  other: {
    profiler: null,
    mandatory: ["calls"],
    reported: ["launches", "geometry", "spills"],
    caveat: "No profiler is known for this card, so only call counts are mandatory by default. That proves little.",
  },
};

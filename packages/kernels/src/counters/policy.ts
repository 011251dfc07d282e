import type { CounterCardPlan, CounterGate, CounterProfiler } from "@lanegate/schema";

export type CardFamily = CounterCardPlan["family"];

interface Policy {
  readonly profiler: CounterProfiler | null;
  /** Profiled in each leg. */
  readonly calls: number;
  readonly mandatory: readonly CounterGate[];
  readonly reported: readonly CounterGate[];
  /** What a reader of the record must know about a pass on such a card. */
  readonly caveat: string;
}

const SHARES = ["active_share", "occupancy", "stall_share"] as const;

/** Cards that lack a counter of their family. */
export const LACKING: readonly { readonly name: RegExp; readonly gate: CounterGate }[] = [
  { name: /\bArc\b.*\bA\d{2,3}[EM]?\b|\bFlex 1\d0/, gate: "cache_bytes" },
  { name: /\bGB10\b/, gate: "memory_bytes" },
];

/** What the driver tells without any profiler. */
export const OF_THE_DRIVER: readonly CounterGate[] = ["launches", "geometry", "spills", "registers"];

export const POLICIES: Record<CardFamily, Policy> = {
  intel: {
    profiler: "unitrace",
    // The lab's eleven cycles.
    calls: 517,
    mandatory: ["calls", "launches", "geometry", "spills", "valid_samples", "memory_bytes", "cache_bytes", ...SHARES],
    reported: ["registers"],
    caveat: "the unitrace observer is untested on hardware: compare its figures with the kept reports",
  },
  nvidia: {
    profiler: "ncu",
    // It replays each launch several times, and a PyTorch arm may make dozens in a call.
    calls: 4,
    mandatory: ["calls", "launches", "geometry", "spills", "valid_samples", "memory_bytes", "cache_bytes"],
    reported: ["registers", ...SHARES],
    caveat:
      "on NVIDIA the shares are not mandatory by default: achieved occupancy is per active multiprocessor, " +
      "so it falls when work is spread over more of them",
  },
  cpu: {
    profiler: "perf",
    calls: 47,
    mandatory: ["calls"],
    reported: ["instructions", "cache_misses", "cpu_time"],
    caveat:
      "on a CPU only call counts are mandatory by default, which proves little: they show that each arm was called " +
      "as often as planned, and nothing of its memory traffic or spills",
  },
  other: {
    profiler: null,
    calls: 47,
    mandatory: ["calls"],
    reported: ["launches", "geometry", "spills"],
    caveat:
      "no profiler is driven for AMD and other cards, so only call counts are mandatory by default, which proves little",
  },
};

import type { CounterGate, CounterPlan, CounterProfiler, CounterSample } from "@lanegate/schema";

/** How a gate's figure comes from a profiler's columns, and which way is worse. */
export type Measure =
  | { readonly kind: "total"; readonly columns: readonly string[] }
  | { readonly kind: "share"; readonly columns: readonly string[]; readonly worse: "down" | "up" };

export interface ProfilerMeasures {
  /** The column by which launches' shares are weighted. */
  readonly duration: string | null;
  /** A sample is valid only if each of these is 0. */
  readonly faultFlags: readonly string[];
  /** Likewise, where the report has them: they differ between drivers. */
  readonly furtherFlags?: readonly string[];
  readonly gates: Partial<Record<CounterGate, Measure>>;
}

const total = (...columns: string[]): Measure => ({ kind: "total", columns });
const share = (column: string, worse: "down" | "up"): Measure => ({ kind: "share", columns: [column], worse });

/** It falls from 100 at 500 clocks of the GPU to 0 at 5000, so it tells a short launch, not a broken one. */
export const UNCERTAINTY = "ResultUncertainty[%]";

/** What other cards call the same counters: Arc A-series, and RTX 50. */
export const OTHER_NAMES: Readonly<Record<string, string>> = {
  "GPU_MEMORY_BYTE_READ[bytes]": "GtiReadThroughput[bytes]",
  "GPU_MEMORY_BYTE_WRITE[bytes]": "GtiWriteThroughput[bytes]",
  "XVE_ACTIVE[%]": "XveActive[%]",
  "XVE_THREADS_OCCUPANCY_ALL[%]": "XveThreadOccupancy[%]",
  "XVE_STALL[%]": "XveStall[%]",
  "dram__bytes_read.sum": "dram__bytes_op_read.sum",
  "dram__bytes_write.sum": "dram__bytes_op_write.sum",
};

const MEASURES: Record<CounterProfiler, ProfilerMeasures> = {
  unitrace: {
    duration: "GpuTime[ns]",
    faultFlags: ["QuerySplitOccurred", "OverrunOccured", "MidQueryTimer"],
    furtherFlags: ["ReportError", "ReportLost", "ReportInconsistent", "ReportCtxSwitchLost", "ReportWithoutWorkload"],
    gates: {
      memory_bytes: total("GPU_MEMORY_BYTE_READ[bytes]", "GPU_MEMORY_BYTE_WRITE[bytes]"),
      cache_bytes: total("LOAD_STORE_CACHE_BYTE_READ[bytes]", "LOAD_STORE_CACHE_BYTE_WRITE[bytes]"),
      active_share: share("XVE_ACTIVE[%]", "down"),
      occupancy: share("XVE_THREADS_OCCUPANCY_ALL[%]", "down"),
      stall_share: share("XVE_STALL[%]", "up"),
    },
  },
  ncu: {
    duration: "gpu__time_duration.sum",
    faultFlags: [],
    gates: {
      memory_bytes: total("dram__bytes_read.sum", "dram__bytes_write.sum"),
      cache_bytes: total("l1tex__m_xbar2l1tex_read_bytes.sum", "l1tex__m_l1tex2xbar_write_bytes.sum"),
      active_share: share("sm__cycles_active.avg.pct_of_peak_sustained_elapsed", "down"),
      occupancy: share("sm__warps_active.avg.pct_of_peak_sustained_active", "down"),
      stall_share: share("smsp__warp_issue_stalled_long_scoreboard_per_warp_active.pct", "up"),
    },
  },
  perf: {
    duration: null,
    faultFlags: [],
    gates: {
      instructions: total("instructions"),
      cache_misses: total("cache_misses"),
      cpu_time: total("task_clock_ns"),
    },
  },
};

/** Evidence is judged by the rules of its plan, and version 1 took any uncertainty for a fault. */
export function measuresOf(profiler: CounterProfiler, { schema_version }: CounterPlan): ProfilerMeasures {
  const measures = MEASURES[profiler];
  if (schema_version > 1 || profiler !== "unitrace") return measures;
  return { ...measures, faultFlags: [UNCERTAINTY, ...measures.faultFlags] };
}

/** The name under which these samples hold a counter. */
export function nameIn(samples: readonly CounterSample[], column: string): string {
  const other = OTHER_NAMES[column];
  return other !== undefined && samples.some(({ values }) => typeof values[other] === "number") ? other : column;
}

/** The columns that only some cards and drivers have. */
export function furtherColumnsOf(profiler: CounterProfiler): string[] {
  const others = columnsOf(profiler).flatMap((column) => OTHER_NAMES[column] ?? []);
  return [...others, ...(MEASURES[profiler].furtherFlags ?? []), UNCERTAINTY];
}

/** The columns that the judge looks for on every card. */
export function columnsOf(profiler: CounterProfiler): string[] {
  const { duration, faultFlags, gates } = MEASURES[profiler];
  const measured = Object.values(gates).flatMap(({ columns }) => columns);
  return [...(duration === null ? [] : [duration]), ...faultFlags, ...measured];
}

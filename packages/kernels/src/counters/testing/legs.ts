import type { CounterLeg, CounterObservations, CounterSample } from "@lanegate/schema";

export const CONTROL_NAME = "moe::Gather<bfloat16, 10, 8>[SIMD32 {8; 1; 1} {256; 1; 1}]";
export const SHARDED_NAME = "moe::Sharded[SIMD32 {6; 8; 1} {64; 1; 1}]";

const METRICS = {
  "GpuTime[ns]": 9000,
  "ResultUncertainty[%]": 0,
  "XVE_ACTIVE[%]": 20.1,
  "XVE_STALL[%]": 60.1,
  "XVE_THREADS_OCCUPANCY_ALL[%]": 10.1,
  "GPU_MEMORY_BYTE_READ[bytes]": 450_000,
  "GPU_MEMORY_BYTE_WRITE[bytes]": 50_000,
  "LOAD_STORE_CACHE_BYTE_READ[bytes]": 550_000,
  "LOAD_STORE_CACHE_BYTE_WRITE[bytes]": 50_000,
  QuerySplitOccurred: 0,
  OverrunOccured: 0,
  MidQueryTimer: 0,
  ReportError: 0,
  ReportLost: 0,
};

/** A report with invented figures, laid out as unitrace's source prints one. No capture from a card exists. */
export function unitraceReport(kernel: string, launches: Record<string, number | string>[], spill = 0): string {
  const rows = launches.map((changes, at) => [`"${kernel}"`, at + 1, 0, ...Object.values({ ...METRICS, ...changes })]);
  return [
    "=== Device Timing Summary ===",
    "    Total Execution Time (ns):   1008344",
    "   Kernel,  Calls,  Time (ns),  Time (%)",
    `"${kernel}",  ${launches.length},  18000,  100.000000`,
    "=== Kernel Properties ===",
    "   Kernel, Compiled, SIMD, Private Memory Per Thread, Spill Memory Per Thread, Register File Size Per Thread",
    `"${kernel}",   AOT,   32,    0,    ${spill},    128`,
    "",
    "=== Device #0 Metrics ===",
    ["Kernel", "GlobalInstanceId", "SubDeviceId", ...Object.keys(METRICS)].join(),
    ...rows.map((row) => row.join()),
    "",
  ].join("\n");
}

/** All four legs of a card, from the samples of each. */
export function legsOf(card: string, samplesOf: (leg: CounterLeg["leg"]) => CounterSample[]): CounterLeg[] {
  return (["A1", "B1", "B2", "A2"] as const).map((leg) => {
    const samples = samplesOf(leg);
    return { card, leg, calls: samples.length, driver: null, samples, problem: null, elapsed_ms: 1 };
  });
}

export function observed(...legs: CounterLeg[][]): CounterObservations {
  return { schema_version: 1, legs: legs.flat() };
}

import type { Json } from "../input/json.js";
import { keyOf } from "./fields.js";
import { KIB, MIB, number } from "./values.js";

interface Definition {
  /** How the tiles of a card make the card's figure. */
  readonly overTiles: "sum" | "mean" | "max";
  /** From the printed unit to ours. */
  readonly scale: number;
  /** Its JSON keys (1.x's without `XPUM_STATS_`, 2.x's as paths), table labels and CSV columns, without units. */
  readonly names: readonly string[];
}

const mean = (...names: string[]): Definition => ({ overTiles: "mean", scale: 1, names });
const max = (...names: string[]): Definition => ({ overTiles: "max", scale: 1, names });
const sum = (...names: string[]): Definition => ({ overTiles: "sum", scale: 1, names });
const sized = (scale: number, ...names: string[]): Definition => ({ overTiles: "sum", scale, names });
const group = (name: string): Definition =>
  mean(
    `engine_group_${name}_all_utilization`,
    `${name} engine util`,
    `${name} engines util`,
    `${name} engine group utilization`,
    `utilization.${name}`,
    `utilization.${name}_percent`,
  );
const eu = (state: string): Definition =>
  mean(`eu.${state}`, `EU array ${state}`, `GPU EU array ${state}`, `utilization.eu_${state}_percent`);
// "kB/s" is 1024 bytes a second for memory and 1000 for PCIe, going by the tool's arithmetic.
const memoryRate = (way: string): Definition =>
  sized(KIB, `memory_${way}_throughput`, `GPU memory ${way}`, `memory.${way}.bandwidth`, `memory.${way}_kbps`);
const pcieRate = (way: string, x: string): Definition =>
  sized(1000, `pcie_${way}_throughput`, `PCIe ${way}`, `pcie.${x}.throughput.kbs`, `pcie.${way}_kbps`);
const errors = (name: string, ...names: string[]): Definition =>
  sum(name, `ras_error_cat_${name}`, `ras.${name}`, ...names);

const METRICS = {
  utilizationPercent: mean(
    "GPU utilization",
    "Average % utilization of all GPU Engines",
    "utilization.gpu",
    "utilization.gpu_percent",
  ),
  computeUtilizationPercent: group("compute"),
  renderUtilizationPercent: group("render"),
  mediaUtilizationPercent: group("media"),
  copyUtilizationPercent: group("copy"),
  euActivePercent: eu("active"),
  euStallPercent: eu("stall"),
  euIdlePercent: eu("idle"),
  powerWatts: sum("power", "GPU power", "power.draw", "power.gpu_power_w"),
  powerLimitWatts: sum("power.limit"),
  energyJoules: sum("energy", "energy consumed", "GPU energy consumed", "power.energy_consumed_j"),
  frequencyMHz: mean("GPU frequency", "clocks.current.graphics", "frequency.gpu_frequency_mhz"),
  mediaFrequencyMHz: mean(
    "media engine frequency",
    "media engine freq",
    "media frequency",
    "clocks.current.media",
    "frequency.media_frequency_mhz",
  ),
  coreTemperatureC: max("GPU core temperature", "temperature.gpu", "temperature.gpu_core_celsius"),
  memoryTemperatureC: max(
    "memory temperature",
    "GPU memory temperature",
    "temperature.memory",
    "temperature.memory_celsius",
  ),
  vrTemperatureC: max("GPU VR temperature", "temperature.vr_celsius"),
  fanSpeedPercent: max("fan speed", "fan.speed_percent"),
  memoryUsedBytes: sized(MIB, "memory used", "GPU memory used", "memory.used_mib"),
  memoryFreeBytes: sized(MIB, "memory.free"),
  memoryTotalBytes: sized(MIB, "memory.total"),
  memoryUtilizationPercent: mean(
    "memory utilization",
    "GPU memory util",
    "GPU memory utilization",
    "utilization.memory",
    "memory.util_percent",
  ),
  memoryBandwidthPercent: mean(
    "memory bandwidth",
    "GPU memory bandwidth",
    "GPU memory bandwidth utilization",
    "memory.bandwidth.utilization",
    "memory.bandwidth_percent",
  ),
  memoryReadBytesPerSecond: memoryRate("read"),
  memoryWriteBytesPerSecond: memoryRate("write"),
  pcieReadBytesPerSecond: pcieRate("read", "rx"),
  pcieWriteBytesPerSecond: pcieRate("write", "tx"),
  resets: errors("reset", "reset counter"),
  programmingErrors: errors("programming errors"),
  driverErrors: errors("driver errors"),
  cacheErrorsCorrectable: errors("cache errors correctable"),
  cacheErrorsUncorrectable: errors("cache errors uncorrectable"),
  memoryErrorsCorrectable: errors(
    "non-compute errors correctable",
    "mem errors correctable",
    "GPU memory errors correctable",
  ),
  memoryErrorsUncorrectable: errors(
    "non-compute errors uncorrectable",
    "mem errors uncorrectable",
    "GPU memory errors uncorrectable",
  ),
} satisfies Record<string, Definition>;

export type MetricName = keyof typeof METRICS;

/** What `stats`, `dump` and `--query-gpu` measure. Whatever was not printed, or printed as missing, is `null`. */
export type Metrics = Record<MetricName, number | null>;

export interface Metric extends Omit<Definition, "names"> {
  readonly name: MetricName;
}

const BY_KEY = new Map<string, Metric>([
  ...(Object.entries(METRICS) as [MetricName, Definition][]).flatMap(([name, { names, ...rest }]) =>
    names.map((alias): [string, Metric] => [keyOf(alias), { name, ...rest }]),
  ),
  [keyOf("pcie.rx.throughput"), { name: "pcieReadBytesPerSecond", overTiles: "sum", scale: 1e6 }],
  [keyOf("pcie.tx.throughput"), { name: "pcieWriteBytesPerSecond", overTiles: "sum", scale: 1e6 }],
]);

export const NO_METRICS = Object.fromEntries(Object.keys(METRICS).map((name) => [name, null])) as Readonly<Metrics>;

export function withoutUnit(label: string): string {
  const bracket = label.indexOf("(");
  return bracket < 0 ? label : label.slice(0, bracket).trim();
}

export function metricOf(label: string): Metric | undefined {
  return BY_KEY.get(keyOf(withoutUnit(label)));
}

/** A printed value in our unit. Bytes are whole. */
export function measure({ scale }: Metric, printed: Json | undefined): number | null {
  const value = number(printed);
  return value === null || scale === 1 ? value : Math.round(value * scale);
}

import type { Json, JsonObject } from "../input/json.js";
import type { Engine } from "../values/engines.js";
import { type Entry, Fields } from "../values/fields.js";
import { type Metric, type MetricName, type Metrics, measure, NO_METRICS } from "../values/metrics.js";
import { bdf, count, number, text } from "../values/values.js";

export interface MetricRange {
  readonly mean: number | null;
  readonly min: number | null;
  readonly max: number | null;
}

interface Level extends Metrics {
  /** Where the tool sampled more than once. The plain figure is then the last sample. */
  readonly ranges: Partial<Record<MetricName, MetricRange>>;
}

export interface TileStats extends Level {
  readonly tileId: number;
}

/** A figure that the tool gives only by tile is their sum (memory, power, counts), hottest, or mean. */
export interface DeviceStats extends Level {
  readonly deviceId: number | null;
  readonly bdf: string | null;
  readonly startTime: string | null;
  readonly endTime: string | null;
  readonly elapsedSeconds: number | null;
  readonly tiles: TileStats[];
  readonly engines: Engine[];
  readonly extra: JsonObject;
}

/** A figure as printed: alone, or with the statistics of several samples. */
export interface Reading {
  current?: Json;
  avg?: Json;
  min?: Json;
  max?: Json;
}

/** Gathers one device's figures from any of the formats of `stats`. A `tileId` of `null` is the whole device. */
export class Collector {
  readonly engines: Engine[] = [];
  /** Whatever is no metric: identity, times, and what we do not know. */
  readonly others: Entry[] = [];
  readonly #device = emptyLevel();
  readonly #tiles = new Map<number, Level>();
  readonly #byTile = new Map<MetricName, Metric>();

  add(metric: Metric, tileId: number | null, reading: Reading): void {
    const level = tileId === null ? this.#device : (this.#tiles.get(tileId) ?? emptyLevel());
    if (tileId !== null) {
      this.#tiles.set(tileId, level);
      this.#byTile.set(metric.name, metric);
    }
    const [current, mean, min, max] = [reading.current, reading.avg, reading.min, reading.max].map((printed) =>
      measure(metric, printed),
    );
    const [value, earlier] = [current ?? mean ?? null, level[metric.name]];
    // Only fans come several to a level; the fastest stands for them.
    if (earlier !== null && (value === null || value <= earlier)) return;
    level[metric.name] = value;
    if ((mean ?? min ?? max) != null)
      level.ranges[metric.name] = { mean: mean ?? null, min: min ?? null, max: max ?? null };
  }

  finish(): DeviceStats {
    const tiles = [...this.#tiles].sort(([a], [b]) => a - b).map(([tileId, level]) => ({ tileId, ...level }));
    const device = this.#device;
    for (const [name, metric] of this.#byTile) {
      device[name] ??= combine(metric, tiles);
      const range = tiles.length === 1 ? tiles[0]?.ranges[name] : undefined;
      if (range) device.ranges[name] ??= range;
    }
    const fields = new Fields(this.others);
    return {
      deviceId: fields.take(count, "device_id", "device_index"),
      bdf: fields.take(bdf, "pci_bdf"),
      startTime: fields.take(text, "Start Time", "begin", "timestamps.start"),
      endTime: fields.take(text, "End Time", "end", "timestamps.end"),
      elapsedSeconds: fields.take(
        number,
        "Elapsed Time (seconds)",
        "Elapsed Time (Second)",
        "timestamps.elapsed_seconds",
      ),
      ...device,
      tiles,
      engines: this.engines,
      extra: fields.rest(),
    };
  }
}

function emptyLevel(): Level {
  return { ...NO_METRICS, ranges: {} };
}

/** A sum or a mean of some of the tiles would be a wrong figure, so it needs all. */
function combine({ name, overTiles }: Metric, tiles: TileStats[]): number | null {
  const values = tiles.map((tile) => tile[name]).filter((value) => value !== null);
  if (values.length === 0) return null;
  if (overTiles === "max") return values.reduce((a, b) => Math.max(a, b));
  if (values.length < tiles.length) return null;
  const sum = values.reduce((a, b) => a + b);
  return overTiles === "sum" ? sum : sum / values.length;
}

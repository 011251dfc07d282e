import type { Json, JsonObject } from "../input/json.js";
import { type Engine, engineTypeOf } from "../values/engines.js";
import { keyOf } from "../values/fields.js";
import { type Metrics, measure, metricOf, NO_METRICS, withoutUnit } from "../values/metrics.js";
import { bdf, type Convert, count, isMissing, number, text } from "../values/values.js";

/** One row of `dump` or `--query-gpu`: one device, or one tile, at one time. */
export interface Sample extends Metrics {
  /** As printed: it has no time zone, and a date only with `--date`. */
  timestamp: string | null;
  deviceId: number | null;
  tileId: number | null;
  name: string | null;
  uuid: string | null;
  bdf: string | null;
  serialNumber: string | null;
  driverVersion: string | null;
  /** Empty when the card is not throttled. */
  throttleReasons: string[] | null;
  engines: Engine[];
  extra: JsonObject;
}

/** Puts one cell in its place, and says whether it could be read. */
type Place = (sample: Sample, cell: Json) => boolean;

const throttleReasons: Convert<string[]> = (value) => {
  if (typeof value === "string" && /^(?:not throttled|none)$/i.test(value)) return [];
  return (
    text(value)
      ?.split(/[|,]/)
      .map((reason) => reason.trim()) ?? null
  );
};

function into<Key extends keyof Sample>(key: Key, convert: (cell: Json) => Sample[Key]): Place {
  return (sample, cell) => {
    sample[key] = convert(cell);
    return sample[key] !== null || isMissing(cell);
  };
}

const THROTTLE = into("throttleReasons", throttleReasons);
const PLACES = new Map<string, Place>(
  Object.entries({
    timestamp: into("timestamp", text),
    deviceid: into("deviceId", count),
    device: into("deviceId", count),
    index: into("deviceId", count),
    tileid: into("tileId", count),
    name: into("name", text),
    uuid: into("uuid", (cell) => text(cell)?.replace(/^GPU-/, "") ?? null),
    pcibusid: into("bdf", bdf),
    serial: into("serialNumber", text),
    driverversion: into("driverVersion", text),
    throttlereason: THROTTLE,
    clocksthrottlereason: THROTTLE,
  }),
);

function placeOf(label: string): Place | undefined {
  const metric = metricOf(label);
  if (metric) return into(metric.name, (cell) => measure(metric, cell));
  const engine = /^([\w ]{1,20}) Engine(?: (?:(\d+)\/)?(\d+))?$/.exec(withoutUnit(label));
  const type = engine ? engineTypeOf(engine[1] as string) : undefined;
  if (!engine || !type) return PLACES.get(keyOf(withoutUnit(label)));
  return (sample, cell) => {
    const [tileId, engineId] = [count(engine[2]) ?? sample.tileId, count(engine[3])];
    sample.engines.push({ type, tileId, engineId, utilizationPercent: number(cell) });
    return true;
  };
}

export function isKnownColumn(label: string): boolean {
  return placeOf(label) !== undefined;
}

export function isThrottleColumn(label: string): boolean {
  return placeOf(label) === THROTTLE;
}

// Copying one flat object is several times quicker than building each sample from parts.
const BLANK: Readonly<Sample> = JSON.parse(
  JSON.stringify({
    ...{ timestamp: null, deviceId: null, tileId: null, name: null, uuid: null, bdf: null },
    ...{ serialNumber: null, driverVersion: null, ...NO_METRICS, throttleReasons: null, engines: [], extra: {} },
  } satisfies Sample),
);

/** Makes samples from cells under these labels. Unknown columns and unreadable cells are kept in `extra`. */
export function sampleMaker(labels: readonly string[]): (cells: readonly Json[]) => Sample {
  const places = labels.map(placeOf);
  return (cells) => {
    const sample: Sample = { ...BLANK, engines: [], extra: {} };
    let kept: [string, Json][] | undefined;
    for (const [at, cell] of cells.entries()) {
      if (places[at]?.(sample, cell)) continue;
      kept ??= [];
      kept.push([labels[at] as string, cell]);
    }
    if (kept) sample.extra = Object.fromEntries(kept);
    return sample;
  };
}

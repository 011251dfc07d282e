import { isObject, type Json, type JsonObject, objectList } from "../input/json.js";
import { engineTypeOf } from "../values/engines.js";
import { type Metric, metricOf } from "../values/metrics.js";
import { count, number, text } from "../values/values.js";
import { Collector, type DeviceStats, type Reading } from "./collector.js";

const GROUPS_OF_2X = ["timestamps", "utilization", "power", "frequency", "temperature", "memory", "pcie", "fan"];

export function readStatsJson(device: JsonObject): DeviceStats {
  const into = new Collector();
  for (const [key, value] of Object.entries(device)) {
    const list = objectList(value);
    if (key === "device_level" && list) readMetricList(list, null, into);
    else if (key === "tile_level" && list) for (const tile of list) readTile(tile, into);
    else if (key === "engine_util" && isObject(value)) readEngineLists(value, null, into);
    else if (key === "ras_errors" && isObject(value)) readErrorCounts(value, into);
    else if (GROUPS_OF_2X.includes(key) && isObject(value)) readGroup(key, value, into);
    else into.others.push([key, value]);
  }
  return into.finish();
}

function readTile({ tile_id, data_list, engine_util, ...rest }: JsonObject, into: Collector): void {
  const tileId = count(tile_id) ?? 0;
  readMetricList(objectList(data_list) ?? [], tileId, into);
  if (isObject(engine_util)) readEngineLists(engine_util, tileId, into);
  for (const [key, value] of Object.entries(rest)) into.others.push([`tile_${tileId}.${key}`, value]);
}

function readMetricList(list: JsonObject[], tileId: number | null, into: Collector): void {
  for (const item of list) {
    const type = text(item.metrics_type) ?? "metric";
    const metric = metricOf(type.replace(/^XPUM_STATS_/, ""));
    if (metric) into.add(metric, tileId, { ...item, current: item.value });
    else into.others.push([tileId === null ? type : `tile_${tileId}.${type}`, item.value ?? item]);
  }
}

function readEngineLists(lists: JsonObject, tileId: number | null, into: Collector): void {
  for (const [name, list] of Object.entries(lists)) {
    const type = engineTypeOf(name);
    if (type === undefined) {
      into.others.push([`engine_util.${name}`, list]);
      continue;
    }
    const engines = (objectList(list) ?? []).map((item) => ({ engineId: count(item.engine_id), value: item.value }));
    for (const { engineId, value } of engines.sort((a, b) => (a.engineId ?? 0) - (b.engineId ?? 0))) {
      into.engines.push({ type, tileId, engineId, utilizationPercent: number(value) });
    }
  }
}

function readGroup(group: string, members: JsonObject, into: Collector): void {
  for (const [key, value] of Object.entries(members)) {
    const metric = metricOf(`${group}.${key}`);
    const type = key.endsWith("_engines") ? engineTypeOf(key) : undefined;
    if (metric) readMetric(metric, value, into);
    else if (type && isObject(value)) {
      for (const [engine, figures] of Object.entries(value)) {
        const { current, avg } = readingOf(figures);
        into.engines.push({ type, tileId: null, engineId: idOf(engine), utilizationPercent: number(current ?? avg) });
      }
    } else into.others.push([`${group}.${key}`, value]);
  }
}

/** 2.x gives a number or its statistics: alone, by tile or by fan. */
function readMetric(metric: Metric, value: Json, into: Collector): void {
  const parts = isObject(value) ? Object.entries(value).filter(([key]) => /^(?:tile|fan)_/.test(key)) : [];
  if (parts.length === 0) into.add(metric, null, readingOf(value));
  for (const [key, part] of parts) into.add(metric, key.startsWith("tile_") ? idOf(key) : null, readingOf(part));
}

function readErrorCounts(categories: JsonObject, into: Collector): void {
  for (const [category, counts] of Object.entries(categories)) {
    const kinds = ["", "correctable", "uncorrectable"].flatMap((kind) => {
      const metric = metricOf(`${category} ${kind}`);
      return metric ? { kind, metric } : [];
    });
    if (kinds.length === 0 || !isObject(counts)) {
      into.others.push([`ras_errors.${category}`, counts]);
      continue;
    }
    for (const { kind, metric } of kinds) {
      into.add(metric, null, { current: counts[kind ? `${kind}_total` : "total"] });
      for (const [tile, ofTile] of Object.entries(isObject(counts.tiles) ? counts.tiles : {})) {
        if (isObject(ofTile)) into.add(metric, idOf(tile) ?? 0, { current: ofTile[kind || "total"] });
      }
    }
  }
}

function readingOf(value: Json): Reading {
  return isObject(value) ? value : { current: value };
}

/** The 1 of `tile_1`. */
function idOf(key: string): number | null {
  return count(key.split("_").at(-1));
}

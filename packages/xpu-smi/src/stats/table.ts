import { deviceIdRow, isBordered, twoCells } from "../input/cells.js";
import type { Line } from "../input/lines.js";
import { type Context, ignoreLine } from "../reader.js";
import { engineTypeOf } from "../values/engines.js";
import { metricOf } from "../values/metrics.js";
import { count, number } from "../values/values.js";
import { Collector, type DeviceStats, type Reading } from "./collector.js";

type Row = [label: string, cell: string];

const UTILIZATION = "Average % utilization of all GPU Engines";
const CELL_GOES_ON = /^(?:Tile|Engine|Fan) \d+:/;
const FIGURE =
  /Tile (\d{1,9}):|(?:(Engine|Fan) (\d+): *|(avg|min|max|current|total): *)?(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?|N\/A)/g;

export function isStatsRow(line: Line): boolean {
  const [label, cell] = twoCells(line);
  if (label.startsWith("Average % utilization of") && !label.includes(",")) return true;
  return /^[A-Z][\w ]+\([\w%/]+\)$/.test(label) && metricOf(label) !== undefined && (cell !== "" || isBordered(line));
}

export function readStatsTable(lines: Line[], context: Context): DeviceStats[] {
  return readRows(lines, context).map((rows) => {
    const into = new Collector();
    for (const row of rows) readRow(row, into);
    return into.finish();
  });
}

/** Each device's rows, with wrapped labels and cells made whole. */
function readRows(lines: Line[], context: Context): Row[][] {
  const devices: Row[][] = [];
  for (const line of lines.filter(({ flat }) => !/^Metric\s+Value$/.test(flat))) {
    const [label, cell] = CELL_GOES_ON.test(line.flat) ? ["", line.flat] : twoCells(line);
    const last = devices.at(-1)?.at(-1);
    const labelGoesOn = label.startsWith("(") || UTILIZATION.startsWith(`${last?.[0].slice(0, 50)} ${label}`);
    if (last && (label === "" || labelGoesOn)) {
      if (label !== "") last[0] += ` ${label}`;
      if (cell !== "") last[1] += ` ${cell}`;
    } else if (deviceIdRow(line) !== null || (!last && isStatsRow(line))) devices.push([[label, cell]]);
    else if (last && (cell !== "" || isBordered(line))) devices.at(-1)?.push([label, cell]);
    else ignoreLine(line, context);
  }
  return devices;
}

/** Reads `12`, `0; Engine 0: 0`, `Tile 0: 3; Tile 1: 4`, `Tile 0: avg: 1, min: 1, max: 1, current: 1` and their mixes. */
function readRow([label, cell]: Row, into: Collector): void {
  const metric = metricOf(label);
  const type = / Engine Util/.test(label) ? engineTypeOf(label) : undefined;
  if (!metric && !type) {
    into.others.push([label, cell.trim()]);
    return;
  }
  const readings = new Map<number | null, Reading>();
  let tileId: number | null = null;
  for (const [, tile, part, partId, statistic = "current", figure = null] of cell.matchAll(FIGURE)) {
    if (tile !== undefined) tileId = Number(tile);
    else if (part === "Engine" && type) {
      into.engines.push({ type, tileId, engineId: count(partId), utilizationPercent: number(figure) });
    } else if (part === "Fan" && metric) into.add(metric, null, { current: figure });
    else if (statistic !== "total") readings.set(tileId, { ...readings.get(tileId), [statistic]: figure });
  }
  if (metric) for (const [tile, reading] of readings) into.add(metric, tile, reading);
}

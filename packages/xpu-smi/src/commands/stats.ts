import type { Parsed, Reader } from "../reader.js";
import type { DeviceStats } from "../stats/collector.js";
import { readStatsJson } from "../stats/json.js";
import { isStatsRow, readStatsTable } from "../stats/table.js";

/** `stats`. 2.x leaves out a device that it failed to read. */
export interface Stats extends Parsed<"stats"> {
  readonly devices: DeviceStats[];
}

const MARKS = ["device_level", "tile_level", "engine_util", "device_index"];

export const statsReader: Reader<Stats> = {
  kind: "stats",
  json: {
    keys: ["device_level", "device_index"],
    matches: (entry) => MARKS.some((key) => key in entry),
    read: (entries) => ({ devices: entries.map(readStatsJson) }),
  },
  text: {
    heading: "GPU Power (W)",
    matches: isStatsRow,
    read: (lines, context) => ({ devices: readStatsTable(lines, context) }),
  },
};

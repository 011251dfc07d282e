import { labelled } from "../input/cells.js";
import type { JsonObject } from "../input/json.js";
import type { Line } from "../input/lines.js";
import { type Context, ignoreLine, unrecognisedLines } from "../reader.js";
import { type Entry, keyOf } from "../values/fields.js";

// Labels such as "Current" and "Valid Options" repeat, and take their meaning from the heading above them.
const HEADING =
  /^(?:powerlimit|powerdomain|memoryecc|pciegen4|fanmode|gpumaxfreq|standbymode|schedulermode|xelinkports)/;
const JSON_KEYS = new Map(
  Object.entries({
    powerlimitw: "power_limit",
    validrange: "power_valid_range",
    "powerdomaincard sustainw": "pl_card_sustain",
    "powerdomaincard burstw": "pl_card_burst",
    "powerdomaincard peakw": "pl_card_peak",
    "powerdomainpackage sustainw": "pl_package_sustain",
    "powerdomainpackage burstw": "pl_package_burst",
    "powerdomainpackage peakw": "pl_package_peak",
    "memoryecc current": "memory_ecc_current_state",
    "memoryecc pending": "memory_ecc_pending_state",
    "pciegen4downgrade current": "pcie_downgrade_current_state",
    "fanmodespeed current": "fans",
    gpuminfrequencymhz: "min_frequency",
    gpumaxfrequencymhz: "max_frequency",
    "gpumaxfrequencymhz validoptions": "gpu_frequency_valid_options",
    "standbymode validoptions": "standby_mode_valid_options",
    timeoutus: "scheduler_watchdog_timeout",
    intervalus: "scheduler_timeslice_interval",
    yieldtimeoutus: "scheduler_timeslice_yield_timeout",
    "compute performancefactor": "compute_performance_factor",
    "media performancefactor": "media_performance_factor",
    "xelinkports up": "port_up",
    "xelinkports down": "port_down",
  }),
);

interface Block {
  readonly deviceId: string;
  readonly tileId: string | undefined;
  readonly rows: [label: string, value: string][];
}

export function isConfigTitle({ flat }: Line): boolean {
  return /^Device Type\s+Device ID\/Tile ID\s+Configuration$/i.test(flat);
}

/** The table of `config`, in the shape of its JSON. */
export function configTableAsJson(lines: Line[], context: Context): JsonObject[] {
  const devices = new Map<string, JsonObject & { tile_config_data: JsonObject[] }>();
  for (const { deviceId, tileId, rows } of readBlocks(lines, context)) {
    const device = devices.get(deviceId) ?? { device_id: deviceId, tile_config_data: [] };
    const entries = Object.fromEntries(asEntries(rows));
    if (tileId !== undefined) device.tile_config_data.push({ ...entries, tile_id: tileId });
    devices.set(deviceId, tileId === undefined ? { ...entries, ...device } : device);
  }
  if (devices.size > 0) return [...devices.values()];
  throw unrecognisedLines("config table", "a row for each device", lines);
}

function readBlocks(lines: Line[], context: Context): Block[] {
  const blocks: Block[] = [];
  for (const line of lines.filter((each) => !isConfigTitle(each))) {
    const opening = /^GPU\s+(\d+)(?:\/(\d+))?\s+/.exec(line.flat);
    if (opening) blocks.push({ deviceId: opening[1] as string, tileId: opening[2], rows: [] });
    const cell = line.flat.slice(opening?.[0].length);
    const [rows, row] = [blocks.at(-1)?.rows, labelled(cell)];
    const last = rows?.at(-1);
    if (rows && row) rows.push(row);
    else if (last && /^[\d, ]+$/.test(cell)) last[1] += `, ${cell}`;
    else ignoreLine(line, context);
  }
  return blocks;
}

function asEntries(rows: Block["rows"]): Entry[] {
  const entries: Entry[] = [];
  const fans: JsonObject[] = [];
  let heading = "";
  for (const [label, value] of rows) {
    const key = keyOf(label);
    if (key === "enginetype") heading = value;
    else if (HEADING.test(key)) heading = key;
    if (/^fan\d+$/.test(key)) {
      const [mode = null, speed = null] = value.split(" / ");
      fans.push({ id: key.slice(3), mode, speed_percent: speed });
    } else if (key !== "enginetype" && (key !== heading || value !== "")) {
      entries.push([JSON_KEYS.get(`${heading} ${key}`) ?? JSON_KEYS.get(key) ?? label, value]);
    }
  }
  return fans.length > 0 ? [...entries, ["fans", fans]] : entries;
}

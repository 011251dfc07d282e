import type { JsonObject } from "../input/json.js";
import type { Parsed, Reader } from "../reader.js";
import { Fields } from "../values/fields.js";
import { type Convert, count, listOf, nonZero, number, text } from "../values/values.js";
import { configTableAsJson, isConfigTitle } from "./config-table.js";

// 2.x prints 0 for a limit, a frequency or an interval that it does not know.
const known = nonZero(number);

const lowerCase: Convert<string> = (value) => text(value)?.toLowerCase() ?? null;

const powerRange: Convert<{ minWatts: number; maxWatts: number }> = (value) => {
  const match = /^([\d.]{1,12}) to ([\d.]{1,12})$/.exec(text(value) ?? "");
  const [minWatts, maxWatts] = [number(match?.[1]), known(match?.[2])];
  return minWatts === null || maxWatts === null ? null : { minWatts, maxWatts };
};

function readTile(tile: JsonObject) {
  const fields = new Fields(tile);
  return {
    tileId: fields.take((value) => count(text(value)?.split("/").at(-1)), "tile_id"),
    minFrequencyMHz: fields.take(known, "min_frequency"),
    maxFrequencyMHz: fields.take(known, "max_frequency"),
    frequencyOptionsMHz: fields.take(listOf(number), "gpu_frequency_valid_options"),
    standbyMode: fields.take(text, "standby_mode"),
    standbyModeOptions: fields.take(listOf(text), "standby_mode_valid_options"),
    schedulerMode: fields.take(text, "scheduler_mode"),
    schedulerTimeoutUs: fields.take(known, "scheduler_watchdog_timeout"),
    schedulerIntervalUs: fields.take(known, "scheduler_timeslice_interval"),
    schedulerYieldTimeoutUs: fields.take(known, "scheduler_timeslice_yield_timeout"),
    computePerformanceFactor: fields.take(number, "compute_performance_factor"),
    mediaPerformanceFactor: fields.take(number, "media_performance_factor"),
    extra: fields.rest(),
  };
}

function readFan(fan: JsonObject) {
  const fields = new Fields(fan);
  return {
    fanId: fields.take(count, "id"),
    mode: fields.take(lowerCase, "mode"),
    speedPercent: fields.take(number, "speed_percent"),
    extra: fields.rest(),
  };
}

function readDevice(device: JsonObject) {
  const fields = new Fields(device);
  const limits = (domain: string) => ({
    sustainedWatts: fields.take(known, `pl_${domain}_sustain`),
    burstWatts: fields.take(known, `pl_${domain}_burst`),
    peakWatts: fields.take(known, `pl_${domain}_peak`),
  });
  const [cardPowerLimits, packagePowerLimits] = [limits("card"), limits("package")];
  return {
    deviceId: fields.take(count, "device_id"),
    /** The one limit of 1.2, or else the sustained limit of the card or the package. */
    powerLimitWatts:
      fields.take(known, "power_limit") ?? cardPowerLimits.sustainedWatts ?? packagePowerLimits.sustainedWatts,
    cardPowerLimits,
    packagePowerLimits,
    powerRange: fields.take(powerRange, "power_valid_range", "power_vaild_range"),
    eccState: fields.take(text, "memory_ecc_current_state"),
    pendingEccState: fields.take(text, "memory_ecc_pending_state"),
    pcieDowngradeState: fields.take(text, "pcie_downgrade_current_state"),
    fans: fields.list("fans").map(readFan),
    tiles: fields.list("tile_config_data").map(readTile),
    extra: fields.rest(),
  };
}

export type DeviceConfig = Readonly<ReturnType<typeof readDevice>>;

/** `config -d`, without a setting. */
export interface Config extends Parsed<"config"> {
  readonly devices: DeviceConfig[];
}

export const configReader: Reader<Config> = {
  kind: "config",
  json: {
    keys: ["tile_config_data"],
    matches: (entry) => "tile_config_data" in entry || "memory_ecc_current_state" in entry,
    read: (entries) => ({ devices: entries.map(readDevice) }),
  },
  text: {
    heading: "Device Type  Device ID/Tile ID  Configuration",
    matches: isConfigTitle,
    read: (lines, context) => ({ devices: configTableAsJson(lines, context).map(readDevice) }),
  },
};

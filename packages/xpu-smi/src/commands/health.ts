import { deviceIdRow, isBordered, twoCells, unwrap } from "../input/cells.js";
import { isObject, type JsonObject } from "../input/json.js";
import type { Line } from "../input/lines.js";
import { type Context, ignoreLine, type Parsed, type Reader } from "../reader.js";
import { type Entry, Fields } from "../values/fields.js";
import { type Convert, count, nonZero, number, text } from "../values/values.js";

export interface HealthComponent {
  /** `ok`, `warning` or `critical`; `null` for the tool's `Unknown`. */
  readonly status: string | null;
  readonly description: string | null;
  /** In degrees Celsius for a temperature, and in watts for power. */
  readonly throttleThreshold: number | null;
  readonly shutdownThreshold: number | null;
  readonly extra: JsonObject;
}

const component: Convert<HealthComponent> = (value) => {
  if (!isObject(value)) return null;
  const fields = new Fields(value);
  return {
    status: fields.take(text, "status")?.toLowerCase() ?? null,
    description: fields.take(text, "description"),
    throttleThreshold: fields.take(nonZero(number), "throttle_threshold"),
    shutdownThreshold: fields.take(nonZero(number), "shutdown_threshold"),
    extra: fields.rest(),
  };
};

function readDevice(source: JsonObject | Entry[]) {
  const fields = new Fields(source);
  return {
    deviceId: fields.take(count, "device_id"),
    coreTemperature: fields.take(component, "core_temperature", "GPU Core Temperature"),
    memoryTemperature: fields.take(component, "memory_temperature", "GPU Memory Temperature"),
    power: fields.take(component, "power", "power_health", "GPU Power"),
    memory: fields.take(component, "memory", "memory_health", "GPU Memory"),
    frequency: fields.take(component, "frequency", "frequency_health", "GPU Frequency"),
    xeLinkPort: fields.take(component, "xe_link_port"),
    extra: fields.rest(),
  };
}

export type DeviceHealth = Readonly<ReturnType<typeof readDevice>>;

/** `health`, for one device or with `-l`. */
export interface Health extends Parsed<"health"> {
  readonly devices: DeviceHealth[];
}

const COMPONENT_KEY = /^(?:core_temperature|memory_temperature|power|memory|frequency|xe_link_port|\w+_health)$/;
// 1.x: `1. GPU Core Temperature | Status: OK`. 2.x: `[ core_temperature ]`, then `status   OK`.
const OPENING = /^\d\. ([A-Za-z ]{1,40}?)\s{1,99}(?=Status:)|^\[ (\w+) \]$/;
const PROPERTY = /^(Status|Description|\w+ Threshold):(.*)$/;

export const healthReader: Reader<Health> = {
  kind: "health",
  json: {
    keys: ["core_temperature", "memory_health"],
    matches: (entry) =>
      Object.entries(entry).some(([key, value]) => COMPONENT_KEY.test(key) && isObject(value) && "status" in value),
    read: (entries) => ({ devices: entries.map(readDevice) }),
  },
  text: {
    heading: "1. GPU Core Temperature",
    matches: ({ flat }) => OPENING.test(flat),
    read: (lines, context) => ({ devices: readTable(lines, context).map(readDevice) }),
  },
};

function readTable(lines: Line[], context: Context): Entry[][] {
  const devices: { id: number | null; components: [string, Entry[]][] }[] = [];
  for (const line of lines.filter(({ flat }) => !/^Component\s+Value$/.test(flat))) {
    const id = deviceIdRow(line);
    const opening = OPENING.exec(line.flat);
    if (id !== null || (opening && devices.length === 0)) devices.push({ id, components: [] });
    if (opening) devices.at(-1)?.components.push([opening[1] ?? opening[2] ?? "", []]);
    const cell = line.flat.slice(opening?.[0].length);
    if (id !== null || cell === "") continue;

    const properties = devices.at(-1)?.components.at(-1)?.[1];
    const property = PROPERTY.exec(cell)?.slice(1) ?? twoCells(line);
    const last = properties?.at(-1);
    if (properties && (PROPERTY.test(cell) || (/^[a-z_]+$/.test(property[0] ?? "") && property[1]))) {
      properties.push([property[0] as string, (property[1] as string).trim()]);
    } else if (last && isBordered(line)) last[1] = unwrap(String(last[1]), cell);
    else ignoreLine(line, context);
  }
  return devices.map(({ id, components }) => [
    ["device_id", id],
    ...components.map(([name, properties]): Entry => [name, Object.fromEntries(properties)]),
  ]);
}

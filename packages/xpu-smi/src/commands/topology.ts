import { isBordered } from "../input/cells.js";
import type { JsonObject } from "../input/json.js";
import { ignoreLine, type Parsed, type Reader } from "../reader.js";
import { type Entry, Fields } from "../values/fields.js";
import { count, listOf, text } from "../values/values.js";

function readDevice(source: JsonObject | Entry[]) {
  const fields = new Fields(source);
  return {
    deviceId: fields.take(count, "device_id"),
    /** Such as `0-23,48-71`. */
    cpuList: fields.take(text, "affinity_localcpulist", "local_cpu_list"),
    /** In hexadecimal, with commas. */
    cpuMask: fields.take(text, "affinity_localcpus", "local_cpus"),
    switchCount: fields.take(count, "switch_count", "pcie_switch_count"),
    switches: fields.take(listOf(text), "switch_list", "pcie_switch") ?? [],
    extra: fields.rest(),
  };
}

export type DeviceTopology = Readonly<ReturnType<typeof readDevice>>;

/** `topology -d`. */
export interface Topology extends Parsed<"topology"> {
  readonly devices: DeviceTopology[];
}

// 1.x has the id in a column of its own and colons after the labels; 2.x has it in a row, and no colons.
const ROW = /^(?:(\d+)\s+)?(Device ID|Local CPU List|Local CPUs|PCIe Switch Count|PCIe Switch)(?::|\s|$)/;
const TITLE = /^(?:Device ID\s+Topology Information|Property\s+Value)$/;

export const topologyReader: Reader<Topology> = {
  kind: "topology",
  json: {
    keys: ["affinity_localcpulist", "local_cpu_list"],
    matches: (entry) => "affinity_localcpulist" in entry || "local_cpu_list" in entry,
    read: (entries) => ({ devices: entries.map(readDevice) }),
  },
  text: {
    heading: "Local CPU List",
    matches: ({ flat }) => /^(?:\d+\s+)?Local CPU List/.test(flat),
    read(lines, context) {
      const devices: Entry[][] = [];
      for (const line of lines.filter(({ flat }) => !TITLE.test(flat))) {
        const row = ROW.exec(line.flat);
        const last = devices.at(-1)?.at(-1);
        if (row) {
          const [lead, id, label = ""] = row;
          if (id || label === "Device ID" || !last) devices.push(id ? [["device_id", id]] : []);
          devices.at(-1)?.push([label, line.flat.slice(lead.length).trim()]);
        } else if (last && isBordered(line)) last[1] += line.flat;
        else ignoreLine(line, context);
      }
      return { devices: devices.map(readDevice) };
    },
  },
};

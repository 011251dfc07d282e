import { isBordered, labelled, separatorOf, splitCsv, unwrap } from "../input/cells.js";
import type { Json, JsonObject } from "../input/json.js";
import type { Line } from "../input/lines.js";
import { type Context, ignoreLine, type Parsed, type Reader, unrecognisedLines, warnOfNoDevices } from "../reader.js";
import { type Entry, Fields } from "../values/fields.js";
import { bdf, bytes, count, nonZero, number, text } from "../values/values.js";

function readDevice(source: JsonObject | Entry[]) {
  const fields = new Fields(source);
  return {
    /** `null` for a card that is on the bus but that the driver could not open. */
    deviceId: fields.take(count, "device_id"),
    name: fields.take(text, "device_name"),
    type: fields.take(text, "device_type"),
    functionType: fields.take(text, "device_function_type", "Function Type"),
    state: fields.take(text, "device_state"),
    vendorName: fields.take(text, "vendor_name"),
    /** On Arc it encodes the slot and the model, not the card. */
    uuid: fields.take(text, "uuid", "SOC UUID"),
    serialNumber: fields.take(text, "serial_number"),
    bdf: fields.take(bdf, "pci_bdf_address"),
    drmDevice: fields.take(text, "drm_device"),
    pciDeviceId: fields.take(text, "pci_device_id"),
    pciVendorId: fields.take(text, "pci_vendor_id"),
    pciSlot: fields.take(text, "pci_slot"),
    pcieGeneration: fields.take(count, "pcie_generation"),
    pcieMaxLinkWidth: fields.take(count, "pcie_max_link_width"),
    pcieMaxBytesPerSecond: fields.take(nonZero(bytes), "pcie_max_bandwidth"),
    stepping: fields.take(text, "device_stepping", "Stepping"),
    skuType: fields.take(text, "sku_type"),
    coreClockMHz: fields.take(nonZero(number), "core_clock_rate_mhz", "core_clock_rate"),
    driverVersion: fields.take(text, "driver_version"),
    kernelVersion: fields.take(text, "kernel_version"),
    gfxFirmwareVersion: fields.take(text, "gfx_firmware_version"),
    gfxFirmwareStatus: fields.take(text, "gfx_firmware_status"),
    gfxDataFirmwareVersion: fields.take(text, "gfx_data_firmware_version"),
    amcFirmwareVersion: fields.take(text, "amc_firmware_version"),
    memoryTotalBytes: fields.take(nonZero(bytes), "memory_physical_size_byte", "memory_physical_size"),
    memoryFreeBytes: fields.take(nonZero(bytes), "memory_free_size_byte", "Memory Free Size"),
    maxAllocationBytes: fields.take(bytes, "max_mem_alloc_size_byte", "Max Mem Alloc Size", "Max Memory Alloc Size"),
    eccState: fields.take(text, "memory_ecc_state", "ECC State"),
    memoryChannelCount: fields.take(count, "number_of_memory_channels"),
    memoryBusWidthBits: fields.take(count, "memory_bus_width"),
    euCount: fields.take(count, "number_of_eus"),
    tileCount: fields.take(count, "number_of_tiles"),
    sliceCount: fields.take(count, "number_of_slices"),
    subSlicesPerSlice: fields.take(count, "number_of_sub_slices_per_slice"),
    eusPerSubSlice: fields.take(count, "number_of_eus_per_sub_slice"),
    threadsPerEu: fields.take(count, "number_of_threads_per_eu"),
    euSimdWidth: fields.take(count, "physical_eu_simd_width"),
    mediaEngineCount: fields.take(count, "number_of_media_engines"),
    mediaEnhancementEngineCount: fields.take(
      count,
      "number_of_media_enh_engines",
      "Number of Media Enhancement Engines",
    ),
    extra: fields.rest(),
  };
}

export type Device = Readonly<ReturnType<typeof readDevice>>;

/** `discovery`: the list, one device's detail, or `--dump`. */
export interface Discovery extends Parsed<"discovery"> {
  readonly devices: Device[];
}

const MARKS = ["device_name", "pci_bdf_address", "uuid", "memory_physical_size_byte"];
const TITLE = /^Device ID\s+Device Information$/i;
const NO_DEVICES = /^No device discovered/i;

export const discoveryReader: Reader<Discovery> = {
  kind: "discovery",
  json: {
    keys: ["device_list", "device_name", "heading"],
    matches: (entry) =>
      entry.device_list !== undefined
        ? isEmptyList(entry.device_list)
        : Array.isArray(entry.heading) || MARKS.some((key) => key in entry),
    read(entries, context) {
      const devices = entries.flatMap((entry) => {
        if (entry.device_list !== undefined) return [];
        return Array.isArray(entry.heading) ? readDumpJson(entry, entry.heading, context) : [readDevice(entry)];
      });
      if (devices.length === 0) warnOfNoDevices(context);
      return { devices };
    },
  },
  text: {
    heading: "Device ID  Device Information",
    matches: ({ flat }) =>
      TITLE.test(flat) ||
      NO_DEVICES.test(flat) ||
      /^(?:\d+\s+)?(?:Device Name|PCI BDF Address): /.test(flat) ||
      isDumpHeader(flat),
    read(lines, context) {
      const header = lines.find(({ flat }) => TITLE.test(flat) || isDumpHeader(flat));
      const isDump = header !== undefined && !TITLE.test(header.flat);
      const devices = isDump ? readDumpCsv(lines, header, context) : readTable(lines, context);
      if (devices.length > 0) return { devices };
      if (!lines.some(({ flat }) => NO_DEVICES.test(flat))) {
        throw unrecognisedLines("discovery table", "a row for each device", lines);
      }
      warnOfNoDevices(context);
      return { devices };
    },
  },
};

function isEmptyList(value: Json): boolean {
  return value === null || (Array.isArray(value) && value.length === 0);
}

function readTable(lines: Line[], context: Context): Device[] {
  const devices: Entry[][] = [];
  for (const line of lines) {
    if (TITLE.test(line.flat) || NO_DEVICES.test(line.flat)) continue;
    const opening = /^(\d+|N\/A)\s+(?=[A-Z])/.exec(line.flat);
    const entry = labelled(line.flat.slice(opening?.[0].length));
    const last = devices.at(-1)?.at(-1);
    if (entry && opening) devices.push([["device_id", opening[1] as string], entry]);
    else if (entry && last) devices.at(-1)?.push(entry);
    // A paste cut down with grep has lost the row with the id.
    else if (entry && /^(?:Device|PCI) /.test(entry[0])) devices.push([entry]);
    else if (last && isBordered(line)) last[1] = unwrap(String(last[1]), line.flat);
    else ignoreLine(line, context);
  }
  return devices.map(readDevice);
}

const DUMP_COLUMN =
  /^(?:Device (?:ID|Name|Type)|Vendor Name|(?:SOC )?UUID|Serial Number|Core Clock Rate|Stepping|SKU Type|DRM Device|OAM Socket ID|Physical EU SIMD Width|(?:Driver|Kernel) Version|(?:GFX|AMC|OPROM) [\w ]{0,10}Firmware \w+|(?:PCIe?|Memory|Max|Number of) [a-z -]{2,30})$/i;

function isDumpHeader(flat: string): boolean {
  const cells = /^"?[a-z]/i.test(flat) ? splitCsv(flat, separatorOf(flat) ?? ",") : [];
  const isLabel = (cell: string): boolean => /^(?:[a-z][\w ()/-]*)?$/i.test(cell) && !cell.includes("  ");
  // Alone, and in any case of letters, too many phrases would pass for a column.
  const isTelling = cells.length > 1 || /^[A-Z]\w* [A-Z]|^[A-Z]\w+$|^Number of/.test(flat);
  return isTelling && cells.every(isLabel) && cells.some((cell) => DUMP_COLUMN.test(cell));
}

function readDumpCsv(lines: Line[], header: Line, context: Context): Device[] {
  const separator = separatorOf(header.flat) ?? ",";
  const columns = splitCsv(header.flat, separator);
  return lines.flatMap((line) => {
    if (line.number < header.number) ignoreLine(line, context);
    if (line.number < header.number || line.flat === header.flat) return [];
    return readDumpRow(columns, splitCsv(line.flat, separator), line.number, context);
  });
}

function readDumpJson(entry: JsonObject, heading: Json[], context: Context): Device[] {
  const columns = heading.map((label) => text(label) ?? "");
  return Object.entries(entry).flatMap(([id, cells]) => {
    if (id === "heading") return [];
    const row = readDumpRow(columns, Array.isArray(cells) ? cells : [], null, context);
    return row.map((device) => ({ ...device, deviceId: device.deviceId ?? count(id) }));
  });
}

function readDumpRow(columns: string[], cells: Json[], line: number | null, context: Context): Device[] {
  if (cells.length > 0 && cells.every((cell) => cell === "")) return [];
  if (cells.length === columns.length)
    return [readDevice(columns.map((label, at): Entry => [label, cells[at] ?? null]))];
  context.warn({ code: "ragged_row", message: `${cells.length} cells under ${columns.length} columns`, line });
  return [];
}

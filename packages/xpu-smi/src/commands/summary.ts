import type { Line } from "../input/lines.js";
import { type Context, ignoreLine, type Parsed, type Reader, unrecognisedLines, warnOfNoDevices } from "../reader.js";
import { bdf, bytes, nonZero, number, text } from "../values/values.js";

/** Persistence-M, Disp.A and Compute M. are left out: the tool prints constants there. */
export interface SummaryDevice {
  readonly deviceId: number;
  readonly name: string | null;
  readonly bdf: string | null;
  readonly eccState: string | null;
  readonly fanSpeedPercent: number | null;
  readonly coreTemperatureC: number | null;
  readonly powerWatts: number | null;
  readonly powerLimitWatts: number | null;
  readonly memoryUsedBytes: number | null;
  readonly memoryTotalBytes: number | null;
  readonly utilizationPercent: number | null;
}

export interface SummaryProcess {
  readonly deviceId: number;
  readonly pid: number;
  /** `C`, `G`, `M`, `DMA` or `Other`. Desktop programs can be `C`. */
  readonly type: string | null;
  readonly name: string | null;
  readonly memoryBytes: number | null;
}

/** What 2.x prints without arguments. */
export interface Summary extends Parsed<"summary"> {
  readonly version: string | null;
  readonly driverVersion: string | null;
  readonly kernelDriverVersion: string | null;
  readonly levelZeroVersion: string | null;
  readonly devices: SummaryDevice[];
  /** `null` where the table is absent or cut short. A failed query looks like an empty table. */
  readonly processes: SummaryProcess[] | null;
}

const NO_DEVICES = /^No GPU devices found/;
const BANNER = /^(?:Intel XPU-SMI|UMD Version:)/;
const HEADINGS = /^(?:GPU\s+Name\s|Fan\s+Temp\s|GPU\s+PID\s|Processes:$)/;
const NAME_WIDTH = 22;

export const summaryReader: Reader<Summary> = {
  kind: "summary",
  text: {
    heading: "Intel XPU-SMI",
    matches: ({ flat }) => /^Intel XPU-SMI v?\d|^Fan\s+Temp\s+Pwr:/.test(flat) || NO_DEVICES.test(flat),
    read(lines, context) {
      const split = lines.findIndex(({ flat }) => flat === "Processes:");
      const devices = readDevices(split < 0 ? lines : lines.slice(0, split), context);
      if (devices.length === 0) {
        if (!lines.some(({ flat }) => NO_DEVICES.test(flat))) {
          throw unrecognisedLines("summary", "a row for each device", lines);
        }
        warnOfNoDevices(context);
      }
      const banner = lines.flatMap(({ flat }) => (BANNER.test(flat) ? flat : [])).join("  ");
      const after = (label: RegExp): string | null => text(label.exec(banner)?.[1]);
      return {
        version: after(/XPU-SMI v?(\S+)/),
        driverVersion: after(/(?:Driver|UMD Version): (\S+)/),
        kernelDriverVersion: after(/KMD Version: (\S+)/),
        levelZeroVersion: after(/Level Zero: (\S+)/),
        devices,
        processes: split < 0 ? null : readProcesses(lines.slice(split), context),
      };
    },
  },
};

/** A device's first row has its PCI address and its last has its figures; between them the name wraps. */
function readDevices(lines: Line[], context: Context): SummaryDevice[] {
  const blocks: string[][][] = [];
  for (const line of lines) {
    if ([BANNER, HEADINGS, NO_DEVICES].some((known) => known.test(line.flat))) continue;
    const cells = line.text.split("|").slice(1, -1);
    const opens =
      cells.length === 3 && /^\s*\d{1,9}\s/.test(cells[0] ?? "") && /\s(?:Off|On)$/.test(cells[1]?.trimEnd() ?? "");
    if (opens) blocks.push([]);
    if (cells.length === 3 && blocks.length > 0) blocks.at(-1)?.push(cells);
    else ignoreLine(line, context);
  }
  return blocks.map(readDevice);
}

function readDevice([first = [], ...rest]: string[][]): SummaryDevice {
  const [title = "", bus = "", ecc = ""] = first.map((cell) => cell.trim());
  const [sensors = "", memory = "", load = ""] = rest.find((cells) => cells[1]?.trim()) ?? [];
  const wrapped = rest.filter((cells) => !cells[1]?.trim()).map((cells) => cells[0] ?? "");
  const [fan, temperature, power, limit] = wordsOf(sensors).filter((word) => word !== "/" && !word.startsWith("("));
  const [used, total] = wordsOf(memory).filter((word) => word !== "/");
  const memoryTotalBytes = nonZero(bytes)(total);
  return {
    deviceId: Number.parseInt(title, 10),
    name: text(joinName(title.replace(/^\d+|(?:Off|On)$/g, "").trim(), wrapped)),
    bdf: bdf(wordsOf(bus).at(-2)),
    eccState: text(ecc)?.toLowerCase() ?? null,
    fanSpeedPercent: fan?.endsWith("%") ? number(fan) : null,
    coreTemperatureC: number(temperature),
    // An unread power is printed as 0W.
    powerWatts: nonZero(number)(power),
    powerLimitWatts: nonZero(number)(limit),
    memoryUsedBytes: memoryTotalBytes === null ? nonZero(bytes)(used) : bytes(used),
    memoryTotalBytes,
    utilizationPercent: number(wordsOf(load)[0]),
  };
}

function wordsOf(cell: string): string[] {
  return cell.match(/\S+/g) ?? [];
}

/** Names are cut every 22 characters, even inside a word. Later versions drop the `(R)` and break at spaces. */
function joinName(first: string, wrapped: string[]): string {
  const cutsWords = /\((?:R|TM)\)/.test(first);
  let [name, last] = [first, first];
  for (const cell of wrapped) {
    const piece = cell.replace(/^ {0,6}/, "").trimEnd();
    name += cutsWords && last.length === NAME_WIDTH ? piece : ` ${piece.trimStart()}`;
    last = piece;
  }
  return name;
}

function readProcesses(lines: Line[], context: Context): SummaryProcess[] | null {
  const processes: SummaryProcess[] = [];
  let saysNone = false;
  for (const line of lines) {
    const row = line.text
      .trim()
      .replace(/^\||\|$/g, "")
      .trim();
    const start = /^(\d{1,9})\s+(\d{1,10})\s+(\S+)/.exec(row);
    const end = /\s(\d+ ?MiB|N\/A)$/.exec(row);
    if (start && end && start[0].length <= end.index) {
      const name = row.slice(start[0].length, end.index).trim() || null;
      processes.push({
        deviceId: Number(start[1]),
        pid: Number(start[2]),
        type: text(start[3]),
        name,
        memoryBytes: bytes(end[1]),
      });
    } else if (line.flat.startsWith("No running GPU processes")) saysNone = true;
    else if (!HEADINGS.test(line.flat)) ignoreLine(line, context);
  }
  return processes.length > 0 || saysNone ? processes : null;
}

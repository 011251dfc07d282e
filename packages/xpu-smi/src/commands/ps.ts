import { excerpt, unrecognisedShape, XpuSmiError } from "../errors.js";
import { type JsonObject, objectList } from "../input/json.js";
import type { Line } from "../input/lines.js";
import { type Context, ignoreLine, type Parsed, type Reader } from "../reader.js";
import { Fields } from "../values/fields.js";
import { type Convert, count, KIB } from "../values/values.js";

/** One process on one device. */
export interface Process {
  readonly pid: number;
  /** Not to be trusted: a process chooses it, and 1.3 takes it from the last path in the command line. */
  readonly name: string | null;
  readonly deviceId: number;
  readonly memoryBytes: number | null;
  readonly sharedMemoryBytes: number | null;
  /** The classes of engine that it has used. Only the JSON of 2.x has them. */
  readonly engines: string[] | null;
  readonly extra: JsonObject;
}

/** `ps`. An empty list does not prove that the cards are idle. */
export interface Ps extends Parsed<"ps"> {
  readonly processes: Process[];
  /** What one printed unit of memory was taken for: 1000 in 1.2, 1024 since. */
  readonly memoryUnitBytes: number;
}

const LIST_KEY = "device_util_by_proc_list";
const HEADER = /^PID\s+Command\s+Device ?ID\s+SHR\s+MEM$/;
// A row that was cut, or whose name holds a line break. Anything else is a prompt or a script's own words.
const PART_OF_ROW = /^\d|\d\s+\d+$/;
const ENGINE_BITS = ["other", "compute", "3d", "media", "copy", "render"];

export const psReader: Reader<Ps> = {
  kind: "ps",
  json: {
    keys: [LIST_KEY],
    matches: (entry) => LIST_KEY in entry,
    read(entries, context) {
      const rows = entries.flatMap((entry) => {
        const list = objectList(entry[LIST_KEY]);
        if (list) return list;
        throw unrecognisedShape(`ps output ("${LIST_KEY}" is no list of rows)`, [LIST_KEY], Object.keys(entry));
      });
      const needsNoGuess = rows.length === 0 || rows.some((row) => "engines" in row);
      return readRows(rows, unitOfVersion(context) ?? (needsNoGuess ? KIB : guessUnit(false, context)));
    },
  },
  text: {
    heading: "PID  Command  DeviceID  SHR  MEM",
    matches: ({ flat }) => HEADER.test(flat),
    read(lines, context) {
      const header = (lines.find(({ flat }) => HEADER.test(flat)) as Line).text;
      const idWidth = header.indexOf("SHR") - header.indexOf("Device");
      const hasOldLayout = idWidth === 15 && header.indexOf("Device") - header.indexOf("PID") === 30;
      const rows = readTable(lines, idWidth, context);
      return readRows(rows, unitOfVersion(context) ?? (rows.length === 0 ? KIB : guessUnit(hasOldLayout, context)));
    },
  },
};

function unitOfVersion({ options }: Context): number | null {
  const match = /^v?(\d+)\.(\d+|x)?/i.exec(`${options.version?.trim()}.`);
  if (match === null) return null;
  if (match[1] !== "1") return KIB;
  const minor = count(match[2]);
  return minor === null ? null : minor < 3 ? 1000 : KIB;
}

function guessUnit(hasOldLayout: boolean, context: Context): number {
  const guess = hasOldLayout
    ? "the table has the column widths of xpu-smi 1.2, so memory was read in units of 1000 bytes"
    : "memory was read in KiB, as xpu-smi prints it from 1.3 on; 1.2 prints units of 1000 bytes";
  context.assume({ code: "ps_memory_unit", message: `${guess}. Give the version to be sure.` });
  return hasOldLayout ? 1000 : KIB;
}

function readRows(rows: JsonObject[], memoryUnitBytes: number): Pick<Ps, "processes" | "memoryUnitBytes"> {
  const memory: Convert<number> = (value) => {
    const units = count(value);
    return units === null ? null : units * memoryUnitBytes;
  };
  const processes = rows.map((row): Process => {
    const fields = new Fields(row);
    return {
      pid: fields.need(count, "process_id", "ps row"),
      deviceId: fields.need(count, "device_id", "ps row"),
      name: fields.take((value) => (typeof value === "string" && value !== "" ? value : null), "process_name"),
      memoryBytes: fields.take(memory, "mem_size"),
      sharedMemoryBytes: fields.take(memory, "shared_mem_size"),
      engines: fields.take(engineClasses, "engines"),
      extra: fields.rest(),
    };
  });
  return { processes, memoryUnitBytes };
}

const engineClasses: Convert<string[]> = (value) => {
  const mask = count(value);
  return mask === null ? null : ENGINE_BITS.filter((_, bit) => mask & (1 << bit));
};

function readTable(lines: Line[], idWidth: number, context: Context): JsonObject[] {
  const start = lines.findIndex(({ flat }) => HEADER.test(flat));
  const rows: JsonObject[] = [];
  let unread: Line | undefined;
  for (const [at, line] of lines.entries()) {
    if (HEADER.test(line.flat)) continue;
    const row = at > start ? readLine(line, idWidth) : null;
    if (row) rows.push(row);
    else if (at > start && PART_OF_ROW.test(line.flat)) {
      context.warn({ code: "ragged_row", message: `not a whole row: ${excerpt(line.flat)}`, line: line.number });
      unread ??= line;
    } else ignoreLine(line, context);
  }
  if (rows.length > 0 || unread === undefined) return rows;
  throw new XpuSmiError("malformed", `line ${unread.number} is no row of ps: ${excerpt(unread.text)}`);
}

/** Names hold spaces and digits, so a row is read from both ends. */
function readLine({ text, flat }: Line, idWidth: number): JsonObject | null {
  const row = text.trimStart().startsWith("|") ? flat : text;
  const words = [...row.matchAll(/\S+/g)];
  const [pid, id, shared, memory] = [words[0], words.at(-3), words.at(-2), words.at(-1)];
  if (words.length < 4 || !pid || !id || !shared || !memory) return null;
  if (![pid, shared, memory].every(([word]) => /^\d+$/.test(word)) || !/\d$/.test(id[0])) return null;

  // 1.x never cuts a name, so a long one touches the id. The id's own padding still shows where it starts.
  const idEnd = id.index + id[0].length;
  const candidates = [shared.index - idWidth, id.index].filter((from) => from >= id.index && from < idEnd);
  const idStart = candidates.find((from) => /^\d+$/.test(row.slice(from, idEnd))) ?? idEnd - 1;
  return {
    process_id: pid[0],
    process_name: row.slice(pid.index + pid[0].length, idStart).trim(),
    device_id: row.slice(idStart, idEnd),
    shared_mem_size: shared[0],
    mem_size: memory[0],
  };
}

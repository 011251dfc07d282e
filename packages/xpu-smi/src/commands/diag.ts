import { deviceIdRow, isBordered, labelled, twoCells, unwrap } from "../input/cells.js";
import type { JsonObject } from "../input/json.js";
import type { Line } from "../input/lines.js";
import { type Context, ignoreLine, type Parsed, type Reader, unrecognisedLines } from "../reader.js";
import { type Entry, Fields } from "../values/fields.js";
import { bdf, type Convert, count, text } from "../values/values.js";

const outcome: Convert<string> = (value) => text(value)?.toLowerCase() ?? null;
const flag: Convert<boolean> = (value) => (typeof value === "boolean" ? value : null);

/** One name for `XPUM_DIAG_SOFTWARE_EXCLUSIVE` and `Software Exclusive`. */
const testName: Convert<string> = (value) =>
  outcome(value)
    ?.replace(/^xpum_diag_/, "")
    .replaceAll(" ", "_") ?? null;

function readCheck(check: JsonObject) {
  const fields = new Fields(check);
  return {
    /** Such as `software_exclusive`; in a precheck `driver`, `cpu` or `gpu`. */
    type: fields.take(testName, "component_type", "type"),
    /** `pass` or `fail`, or a precheck's own words; `null` for the tool's `Unknown`. */
    result: fields.take(outcome, "result", "status"),
    finished: fields.take(flag, "finished"),
    message: fields.take(text, "message"),
    bdf: fields.take(bdf, "bdf"),
    /** Listed only when two or more use the device, and the result can be `pass` even so. */
    processes: fields.list("process_list").map((row) => ({ pid: count(row.process_id), name: text(row.process_name) })),
    extra: fields.rest(),
  };
}

function readRun(run: JsonObject) {
  const fields = new Fields(run);
  fields.take(count, "component_count", "Items");
  return {
    /** `null` in a precheck, which covers the machine. */
    deviceId: fields.take(count, "device_id"),
    level: fields.take(count, "level"),
    result: fields.take(outcome, "result"),
    finished: fields.take(flag, "finished"),
    message: fields.take(text, "message"),
    startTime: fields.take(text, "start_time"),
    endTime: fields.take(text, "end_time"),
    checks: fields.list("component_list").map(readCheck),
    extra: fields.rest(),
  };
}

export type DiagRun = Readonly<ReturnType<typeof readRun>>;

/** `diag` of 1.x: a level, single tests, or `--precheck`. A failed test is a result, not an error. */
export interface Diag extends Parsed<"diag"> {
  readonly runs: DiagRun[];
}

const PRECHECK_TITLE = /^Component\s+(?:Details|Status)$/;
const OPENING = /^[A-Z][A-Za-z ]{1,60}\s{1,99}Result: /;

export const diagReader: Reader<Diag> = {
  kind: "diag",
  json: {
    keys: ["component_list"],
    matches: (entry) => Array.isArray(entry.component_list),
    read: (entries) => ({ runs: entries.map(readRun) }),
  },
  text: {
    heading: "Result:",
    matches: ({ flat }) => PRECHECK_TITLE.test(flat) || OPENING.test(flat),
    read(lines, context) {
      const runs = readTable(lines, context).map(readRun);
      if (runs.some(({ checks }) => checks.length > 0)) return { runs };
      throw unrecognisedLines("diag table", "a row for each test", lines);
    },
  },
};

interface Check {
  readonly entries: Entry[];
  readonly processes: JsonObject[];
}

function readTable(lines: Line[], context: Context): JsonObject[] {
  const runs: { entries: Entry[]; checks: Check[] }[] = [];
  for (const line of lines) {
    if (!isBordered(line)) {
      ignoreLine(line, context);
      continue;
    }
    const opens = deviceIdRow(line) !== null || PRECHECK_TITLE.test(line.flat);
    if (opens || runs.length === 0) runs.push({ entries: [], checks: [] });
    if (PRECHECK_TITLE.test(line.flat)) continue;
    const { entries, checks } = runs.at(-1) as (typeof runs)[number];
    const [label, cell] = twoCells(line);
    if (/^(?:Device ID|Device Count|Group ID|Level|Result|Items)$/i.test(label)) {
      entries.push([label, cell]);
      continue;
    }
    if (label !== "") checks.push({ entries: [["type", label]], processes: [] });
    const check = checks.at(-1);
    if (check) addCell(check, cell);
    else ignoreLine(line, context);
  }
  return runs.map(({ entries, checks }) => ({
    ...Object.fromEntries(entries),
    component_list: checks.map((check) => ({ ...Object.fromEntries(check.entries), process_list: check.processes })),
  }));
}

function addCell({ entries, processes }: Check, cell: string): void {
  const user = /^PID: (\d+), Command:(.*)$/.exec(cell);
  const last = entries.at(-1) as Entry;
  // A message wraps over rows that may hold colons of their own, and nothing but processes follows it.
  const entry = last[0] === "Message" ? null : labelled(cell);
  if (user) processes.push({ process_id: user[1] ?? null, process_name: user[2] ?? null });
  else if (entry) entries.push(entry);
  else if (entries.length === 1) entries.push(["status", cell]);
  else last[1] = unwrap(String(last[1]), cell);
}

import { XpuSmiError } from "../errors.js";
import { isObject, type JsonObject } from "../input/json.js";
import type { Parsed, Reader } from "../reader.js";
import type { Sample } from "../samples/columns.js";
import { jsonCells, kindOfColumns, kindOfHeader, RowReader, type SampleKind, sampleOfJson } from "../samples/rows.js";

interface Samples<Kind extends SampleKind> extends Parsed<Kind> {
  /** As printed; of the last header, if there were several. */
  readonly columns: readonly string[];
  /** A row with the wrong number of cells is not here: it is a `ragged_row` warning. */
  readonly rows: Sample[];
}

/** `dump`, as CSV, aligned columns or JSON lines. */
export type Dump = Samples<"dump">;

/** `--query-gpu` of 2.x. */
export type QueryGpu = Samples<"query-gpu">;

function samplesReader<Kind extends SampleKind>(
  kind: Kind,
  marks: { heading: string; keys: string[] },
  matches: (entry: JsonObject) => boolean,
): Reader<Samples<Kind>> {
  return {
    kind,
    json: {
      keys: marks.keys,
      matches,
      read: (entries) => ({ columns: Object.keys(jsonCells(entries.at(-1) ?? {})), rows: entries.map(sampleOfJson) }),
    },
    text: {
      heading: marks.heading,
      matches: (line) => kindOfHeader(line) === kind,
      read(lines, context) {
        const reader = new RowReader(context);
        const rows = lines.flatMap((line) => reader.read(line) ?? []);
        if (rows.length === 0) throw new XpuSmiError("malformed", `the ${kind} output has no whole row`);
        return { columns: reader.columns, rows };
      },
    },
  };
}

export const dumpReader = samplesReader(
  "dump",
  { heading: "Timestamp, DeviceId", keys: ["metrics"] },
  (entry) => isObject(entry.metrics) && "timestamp" in entry,
);

export const queryGpuReader = samplesReader(
  "query-gpu",
  { heading: "index, memory.used (MiB)", keys: ["memory.used"] },
  (entry) =>
    Object.values(entry).every((value) => typeof value === "string") &&
    Object.keys(entry).some((key) => key.includes(".") || key === "index") &&
    kindOfColumns(Object.keys(entry)) !== null,
);

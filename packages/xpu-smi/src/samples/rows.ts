import { excerpt } from "../errors.js";
import { separatorOf, splitCsv } from "../input/cells.js";
import { isObject, type JsonObject } from "../input/json.js";
import type { Line } from "../input/lines.js";
import { type Context, ignoreLine } from "../reader.js";
import { keyOf } from "../values/fields.js";
import { isKnownColumn, isThrottleColumn, type Sample, sampleMaker } from "./columns.js";

export type SampleKind = "dump" | "query-gpu";

const FIELD = /^[a-z][a-z0-9_.]*(?: \([^()]*\))?$/;
const LABEL = /^[a-z][\w .-]*(?:\([^()]*\))?$/i;
// Fields of --query-gpu that we keep as printed, and that still show whose header this is.
const OTHER_FIELD = /^(?:vbios_version$|(?:pci|pcie|clocks|power|ecc)\.)/;
const TIME = /^"?(?:[\d/-]{10}[T ])?\d\d?:\d\d:\d\d/;
// A spreadsheet separates with semicolons where the comma is the decimal sign. With tabs, `1,234` could be either.
const DECIMAL_COMMA: Record<string, RegExp> = { ";": /^(-?\d+),(\d+)$/, "\t": /^(-?\d+),(?!\d{3}$)(\d+)$/ };

/** With a terminal on its input, 2.x lines its columns up with spaces instead of separating them. */
function headerCells(flat: string): string[] {
  const separator = separatorOf(flat);
  return separator ? splitCsv(flat, separator) : (flat.match(/\S+(?: \([^()\s]*\))?/g) ?? []);
}

export function kindOfColumns(cells: readonly string[]): SampleKind | null {
  if (["timestamp", "deviceid"].every((key) => cells.some((cell) => keyOf(cell) === key))) return "dump";
  const labels = cells.filter((cell) => cell !== "");
  const telling = labels.filter(
    (cell) => OTHER_FIELD.test(cell) || (isKnownColumn(cell) && /[._]|^index$/i.test(cell)),
  );
  const isAsPrinted = labels.every((cell) => FIELD.test(cell)) && (telling.length > 0 || labels.every(isKnownColumn));
  // A logger or a spreadsheet may have added a column, or changed the case of letters.
  const isEdited = labels.every((cell) => LABEL.test(cell)) && 2 * telling.length > labels.length;
  return labels.length > 0 && (isAsPrinted || isEdited) ? "query-gpu" : null;
}

export function kindOfHeader({ flat }: Line): SampleKind | null {
  return /^"?[a-z]/i.test(flat) ? kindOfColumns(headerCells(flat)) : null;
}

/** The cells of one line of `dump -j` or `--query-gpu -j`, by label. */
export function jsonCells({ metrics, ...rest }: JsonObject): JsonObject {
  return isObject(metrics) ? { ...rest, ...metrics } : rest;
}

export function sampleOfJson(entry: JsonObject): Sample {
  const cells = jsonCells(entry);
  return sampleMaker(Object.keys(cells))(Object.values(cells));
}

/** Reads CSV or aligned samples line by line. A new header, as in a log of several runs, replaces the last. */
export class RowReader {
  /** Empty until a header has been seen. */
  columns: readonly string[] = [];
  #startsWithTime = false;
  #separator: string | null | undefined;
  #throttleAt = -1;
  #make = sampleMaker([]);

  constructor(private readonly context: Context) {
    if (context.options.columns) this.#start(context.options.columns, undefined);
  }

  read(line: Line): Sample | null {
    if (kindOfHeader(line)) {
      this.#start(headerCells(line.flat), separatorOf(line.flat));
      return null;
    }
    if (this.columns.length === 0 || (this.#startsWithTime && !TIME.test(line.flat))) {
      ignoreLine(line, this.context);
      return null;
    }
    const cells = this.#joinThrottleReasons(this.#split(line));
    if (cells.every((cell) => cell === "")) return null;
    // Trimming a line takes its empty last cells with it, if tabs separate them.
    while (this.#separator === "\t" && cells.length < this.columns.length) cells.push("");
    if (cells.length === this.columns.length) return this.#make(cells);
    const message = `${cells.length} cells under ${this.columns.length} columns: ${excerpt(line.flat)}`;
    this.context.warn({ code: "ragged_row", message, line: line.number });
    return null;
  }

  #start(columns: readonly string[], separator: string | null | undefined): void {
    this.columns = columns;
    this.#startsWithTime = kindOfColumns(columns) === "dump" && keyOf(columns[0] ?? "") === "timestamp";
    this.#separator = separator;
    this.#throttleAt = columns.findIndex(isThrottleColumn);
    this.#make = sampleMaker(columns);
  }

  #split({ flat }: Line): string[] {
    const separator = this.#separator === undefined ? separatorOf(flat) : this.#separator;
    if (separator) {
      const [cells, decimal] = [splitCsv(flat, separator), DECIMAL_COMMA[separator]];
      return decimal ? cells.map((cell) => cell.replace(decimal, "$1.$2")) : cells;
    }
    if (this.columns.length === 1) return [flat];
    const wide = flat.split(/\s{2,}/);
    return wide.length === this.columns.length ? wide : (flat.match(/(?:[\d/]{10} )?\S+/g) ?? []);
  }

  /** 2.x joins the reasons with commas and no quotes. Only words can be such a surplus, never figures. */
  #joinThrottleReasons(cells: string[]): string[] {
    const [from, surplus] = [this.#throttleAt, cells.length - this.columns.length];
    if (from < 0 || surplus <= 0) return cells;
    const reasons = cells.slice(from, from + surplus + 1);
    if (!reasons.every((reason) => /^[A-Za-z]+$/.test(reason))) return cells;
    return [...cells.slice(0, from), reasons.join(","), ...cells.slice(from + surplus + 1)];
  }
}

import { excerpt, unrecognisedShape, type Warning, type XpuSmiError } from "./errors.js";
import type { JsonObject } from "./input/json-value.js";
import type { Line } from "./input/lines.js";

export interface ParseOptions {
  /** The version of xpu-smi that printed the text, such as `1.2.39`. It settles the unit of memory in `ps`. */
  readonly version?: string;
  /** The header cells of a `dump` or `--query-gpu` that was run with `noheader`. */
  readonly columns?: readonly string[];
}

/** A guess that a figure rests on. */
export interface Assumption {
  readonly code: "ps_memory_unit";
  readonly message: string;
}

/** What every result carries. */
export interface Parsed<Kind extends string> {
  readonly kind: Kind;
  readonly format: "json" | "text";
  readonly warnings: Warning[];
  readonly assumptions: Assumption[];
  /** Unknown keys that belong to no one device or row. */
  readonly extra: JsonObject;
}

export interface Context {
  readonly options: ParseOptions;
  warn(warning: Warning): void;
  assume(assumption: Assumption): void;
}

/** How one command's output is recognised and read. */
export interface Reader<Result extends Parsed<string>> {
  readonly kind: Result["kind"];
  readonly json?: {
    /** For error messages: what marks this command. */
    readonly keys: readonly string[];
    matches(entry: JsonObject): boolean;
    read(entries: JsonObject[], context: Context): Body<Result>;
  };
  readonly text: {
    readonly heading: string;
    /** Whether only this command prints such a line. */
    matches(line: Line): boolean;
    read(lines: Line[], context: Context): Body<Result>;
  };
}

export type AnyReader = Reader<Parsed<string>>;

export type Body<Result> = Omit<Result, keyof Parsed<string>> & { readonly extra?: JsonObject };

export function ignoreLine(line: Line, context: Context): void {
  context.warn({ code: "ignored_line", message: excerpt(line.text), line: line.number });
}

export function unrecognisedLines(what: string, expected: string, lines: readonly Line[]): XpuSmiError {
  const seen = lines.map(({ flat }) => flat);
  return unrecognisedShape(what, [expected], seen);
}

export function warnOfNoDevices(context: Context): void {
  const message = "xpu-smi lists no devices; it prints the same when the driver fails to start";
  context.warn({ code: "no_devices", message, line: null });
}

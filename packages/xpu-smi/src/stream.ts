import { checkOptions, checkSource } from "./arguments.js";
import { dumpReader, queryGpuReader } from "./commands/samples.js";
import { excerpt, unrecognisedShape, type Warning, XpuSmiError } from "./errors.js";
import { decodeChunks, type Input } from "./input/decode.js";
import { isObject, readDocuments, startsJson } from "./input/json.js";
import { LINE_END, type Line, sortLine } from "./input/lines.js";
import { parseDump } from "./parse.js";
import type { Context, ParseOptions } from "./reader.js";
import type { Sample } from "./samples/columns.js";
import { RowReader, sampleOfJson } from "./samples/rows.js";

export interface StreamOptions extends ParseOptions {
  readonly onWarning?: (warning: Warning) => void;
}

const MAX_LINE_CHARACTERS = 1 << 20;
const KEPT_LINES = 100;

/**
 * The rows of a `dump` or a looping `--query-gpu` as they arrive, in constant memory. `source` is a Node or web
 * stream, or any iterable of text or bytes. Output that ends without one row throws, as `parseDump` would.
 */
export async function* streamDump(
  source: AsyncIterable<Input> | Iterable<Input>,
  options: StreamOptions = {},
): AsyncGenerator<Sample> {
  checkSource(source);
  checkOptions(options);
  const context: Context = { options, warn: (warning) => options.onWarning?.(warning), assume: () => {} };
  const reader = new RowReader(context);
  const opening: string[] = [];
  let [lineCount, rowCount] = [0, 0];
  for await (const lines of splitLines(decodeChunks(source))) {
    for (const raw of lines) {
      lineCount += 1;
      if (lineCount <= KEPT_LINES) opening.push(raw);
      const sorted = sortLine(raw, lineCount);
      if (sorted.type === "remark") context.warn(sorted.warning);
      if (sorted.type !== "content") continue;
      const row = startsJson(sorted.line) ? readJsonLine(sorted.line, context) : reader.read(sorted.line);
      if (row === null) continue;
      rowCount += 1;
      yield row;
    }
  }
  if (rowCount > 0) return;
  parseDump(opening.join("\n"), options);
  throw unrecognisedShape("stream", ["one row on each line"], opening);
}

function readJsonLine(line: Line, context: Context): Sample | null {
  try {
    const [entry] = readDocuments([line], context);
    const isRow = isObject(entry) && [dumpReader, queryGpuReader].some(({ json }) => json?.matches(entry));
    if (isRow) return sampleOfJson(entry);
  } catch (error) {
    if (!(error instanceof XpuSmiError)) throw error;
  }
  context.warn({ code: "ragged_row", message: `not a whole row: ${excerpt(line.flat)}`, line: line.number });
  return null;
}

/** Whole lines, a batch for each chunk. */
async function* splitLines(chunks: AsyncIterable<string>): AsyncGenerator<string[]> {
  let pending = "";
  let held = "";
  for await (const chunk of chunks) {
    // A carriage return at the very end may be the first half of a line end.
    const text = held + chunk;
    held = /(?:\r\0?){1,2}$/.exec(text.slice(-4))?.[0] ?? "";
    const lines = text.slice(0, text.length - held.length).split(LINE_END);
    lines[0] = pending + lines[0];
    pending = lines.pop() as string;
    if (pending.length > MAX_LINE_CHARACTERS) throw new XpuSmiError("too_large", "a line is longer than 1 MiB");
    yield lines;
  }
  yield [pending];
}

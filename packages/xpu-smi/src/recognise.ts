import { splitAnswers } from "./answers.js";
import { checkInput, checkOptions } from "./arguments.js";
import { excerpt, unrecognisedShape, type Warning, XpuSmiError } from "./errors.js";
import { decode, type Input } from "./input/decode.js";
import { isObject, type Json, type JsonObject, objectList, readDocuments, startsJson } from "./input/json.js";
import { type Line, splitPaste } from "./input/lines.js";
import type { AnyReader, Assumption, Context, Parsed, ParseOptions } from "./reader.js";
import { kindOfColumns } from "./samples/rows.js";
import { count } from "./values/values.js";

/** Longer output can only be a `dump`, which streams. */
export const MAX_INPUT_LENGTH = 32 * 1024 * 1024;

/** The keys under which a document lists its devices, rows or links. */
const LIST_KEYS = ["device_list", "device_util_by_proc_list", "topo_list", "headers", "matrix"];

/** The first answer in a paste that one of the `wanted` readers understands. If there is none, the most telling error. */
export function readFirstAnswer(
  input: Input,
  readers: Record<"wanted" | "all", readonly AnyReader[]>,
  options: ParseOptions,
): Parsed<string> {
  checkInput(input);
  checkOptions(options);
  if (input.length > MAX_INPUT_LENGTH) {
    throw new XpuSmiError("too_large", "the input is larger than 32 MiB; read a long dump as a stream");
  }
  const { sections: prompted, remarks } = splitPaste(decode(input));
  const sections = prompted.flatMap((lines) => splitAnswers(lines, readers.all));
  let failure: XpuSmiError | undefined;
  for (const lines of sections) {
    const warnings: Warning[] = [];
    const assumptions: Assumption[] = [];
    const context: Context = { options, warn: (it) => warnings.push(it), assume: (it) => assumptions.push(it) };
    try {
      const answer = readSection(lines, readers.wanted, context);
      const others = sections.filter((other) => other !== lines).map(furtherOutput);
      const all = [...remarks, ...warnings, ...others].sort((a, b) => (a.line ?? 0) - (b.line ?? 0));
      return { ...answer, warnings: all, assumptions };
    } catch (error) {
      if (!(error instanceof XpuSmiError)) throw error;
      // Only someone else's output is passed over: a later answer must not stand in for one that failed.
      if (error.code !== "unrecognised_shape") throw error.code === "malformed" ? withRemarks(error, remarks) : error;
      failure ??= error;
    }
  }
  throw withRemarks(failure ?? new XpuSmiError("empty", "there is no output of xpu-smi in the text"), remarks);
}

function furtherOutput([line]: Line[]): Warning {
  const message = `the output of another command was not read: ${excerpt(line?.flat ?? "")}`;
  return { code: "further_output", message, line: line?.number ?? null };
}

/** When nothing could be read, what the tool complained of is the better explanation. */
function withRemarks(failure: XpuSmiError, remarks: Warning[]): XpuSmiError {
  const complaints = remarks.filter(({ code }) => code === "tool_error").slice(0, 10);
  if (complaints.length === 0) return failure;
  const { expectedKeys, seenKeys } = failure;
  const message = `xpu-smi failed: ${complaints.map((complaint) => complaint.message).join("; ")}`;
  return new XpuSmiError("tool_error", message, { cause: failure, expectedKeys, seenKeys });
}

type Answer = Pick<Parsed<string>, "kind" | "format" | "extra">;

function readSection(lines: Line[], readers: readonly AnyReader[], context: Context): Answer {
  const readText = ({ kind, text }: AnyReader): Answer => ({
    kind,
    format: "text",
    extra: {},
    ...text.read(lines, context),
  });
  const headerless = context.options.columns && (kindOfColumns(context.options.columns) ?? "query-gpu");
  for (const line of lines) {
    if (/^Usage:/.test(line.flat)) throw new XpuSmiError("usage", `xpu-smi printed its help: ${excerpt(line.flat)}`);
    if (startsJson(line)) return readJson(readDocuments(lines, context), readers, context);
    const reader = readers.find(({ kind, text }) => kind === headerless || text.matches(line));
    if (reader) return readText(reader);
  }
  const expected = readers.map(({ text }) => text.heading);
  const seen = lines.slice(0, 3).map(({ flat }) => flat);
  throw unrecognisedShape("xpu-smi text", expected, seen);
}

function readJson(documents: Json[], readers: readonly AnyReader[], context: Context): Answer {
  const [document] = documents;
  if (document === null) throw new XpuSmiError("no_devices", "xpu-smi printed a bare null: it found no devices");
  const entries = documents.flatMap(entriesOf);
  const isTelling = (entry: JsonObject): boolean =>
    typeof entry.error === "string" || readers.some(({ json }) => json?.matches(entry));
  const first = entries.find(isTelling) ?? entries[0] ?? {};
  if (typeof first.error === "string") {
    const errno = typeof first.errno === "number" ? first.errno : count(first.errno);
    const suffix = errno === null ? "" : ` (errno ${errno})`;
    throw new XpuSmiError("tool_error", `xpu-smi failed: ${excerpt(first.error)}${suffix}`, { errno });
  }
  const { kind, json } = readers.find((reader) => reader.json?.matches(first)) ?? {};
  if (kind === undefined || json === undefined) {
    const expected = readers.flatMap((reader) => reader.json?.keys ?? reader.text.heading);
    const inside = isObject(document) && "device_list" in document && document !== first ? Object.keys(document) : [];
    throw unrecognisedShape("xpu-smi JSON", expected, [...inside, ...Object.keys(first)]);
  }
  const ours = entries.filter((entry) => {
    if (typeof entry.error !== "string" && json.matches(entry)) return true;
    const code = "error" in entry ? "tool_error" : "further_output";
    context.warn({ code, message: excerpt(JSON.stringify(entry)), line: null });
    return false;
  });
  return { kind, format: "json", extra: keysBesideList(document), ...json.read(ours, context) };
}

function keysBesideList(document: Json | undefined): JsonObject {
  if (!isObject(document)) return {};
  if (isObject(document.payload)) return keysBesideList(document.payload);
  if (!LIST_KEYS.some((key) => key in document)) return {};
  return Object.fromEntries(Object.entries(document).filter(([key]) => !LIST_KEYS.includes(key)));
}

/** The objects in a document: several devices come in a list, and a saved capture may sit in a `payload`. */
function entriesOf(document: Json): JsonObject[] {
  if (!isObject(document)) return objectList(document) ?? [];
  if (isObject(document.payload)) return entriesOf(document.payload);
  const devices = "error" in document ? null : objectList(document.device_list);
  return devices?.length ? devices : [document];
}

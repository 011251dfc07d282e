import { XpuSmiError } from "../errors.js";
import { type Context, ignoreLine } from "../reader.js";
import type { Json, JsonObject } from "./json-value.js";
import type { Line } from "./lines.js";

export type { Json, JsonObject };

const MAX_DEPTH = 64;

export function isObject(value: Json | undefined): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The objects of a list, or `null` if it is anything else. */
export function objectList(value: Json | undefined): JsonObject[] | null {
  return Array.isArray(value) && value.every(isObject) ? value : null;
}

export function startsJson(line: Line): boolean {
  return /^(?:\{\s*(?:["}]|$)|\[\s*(?:[{[\]]|$)|null$)/.test(line.flat);
}

/** The JSON documents among some lines. A broken first document is an error; a broken later one is a warning. */
export function readDocuments(lines: readonly Line[], context: Context): Json[] {
  const documents: Json[] = [];
  for (let at = 0; at < lines.length; ) {
    const line = lines[at] as Line;
    if (!startsJson(line)) {
      ignoreLine(line, context);
      at += 1;
      continue;
    }
    const { text, next } = balancedText(lines, at, context);
    at = next;
    try {
      documents.push(JSON.parse(text) as Json);
    } catch (cause) {
      const message = `the JSON that starts on line ${line.number} is broken or cut short`;
      if (documents.length === 0)
        throw new XpuSmiError("malformed", `${message}: ${(cause as Error).message.replace(/\s+/g, " ")}`, { cause });
      context.warn({ code: "ragged_row", message, line: line.number });
    }
  }
  return documents;
}

/** A line that a driver or a library wrote to stderr while the document was being printed. */
function isProse(flat: string): boolean {
  return /^\[?(?!(?:true|false|null)\b)[A-Za-z/(*]/.test(flat) && !/":|[,{[]$/.test(flat);
}

/** Text up to the bracket that closes the document, without what follows on that line: a prompt, at times. */
function balancedText(lines: readonly Line[], first: number, context: Context): { text: string; next: number } {
  const parts: string[] = [];
  let depth = 0;
  for (let at = first; at < lines.length; at += 1) {
    const line = lines[at] as Line;
    const { flat } = line;
    if (at > first && isProse(flat)) {
      ignoreLine(line, context);
      continue;
    }
    let quoted = false;
    for (let index = 0; index < flat.length; index += 1) {
      const character = flat[index];
      if (character === "\\") index += 1;
      else if (character === '"') quoted = !quoted;
      else if (quoted) continue;
      else if (character === "{" || character === "[") depth += 1;
      else if (character === "}" || character === "]") depth -= 1;
      if (depth > MAX_DEPTH) throw new XpuSmiError("too_large", `the JSON nests deeper than ${MAX_DEPTH} levels`);
      if (depth > 0) continue;
      return { text: [...parts, flat === "null" ? flat : flat.slice(0, index + 1)].join("\n"), next: at + 1 };
    }
    parts.push(flat);
  }
  return { text: parts.join("\n"), next: lines.length };
}

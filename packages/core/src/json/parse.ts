import { findNodeAtLocation, type ParseErrorCode, parseTree, printParseErrorCode, visit } from "jsonc-parser";
import { argument, checkArguments } from "../arguments.js";
import { lineAt, MAX_NESTING, type Path, pastedCause, type SourceDocument, syntaxError } from "../document/source.js";

export interface JsonOptions {
  /** Names the text in errors: usually its file. */
  name?: string;
  /** Accept comments and trailing commas, as in a hand-written file. */
  lenient?: boolean;
}

/** Like `JSON.parse`, but a duplicate key, a number out of range or deep nesting is an error that names its line. */
export function parseJson(text: string, options: JsonOptions = {}): unknown {
  return parseJsonDocument(text, options).value;
}

export function parseJsonDocument(source: string, options: JsonOptions = {}): SourceDocument {
  checkArguments("parseJsonDocument", { source: [argument.text, source], options: [argument.object, options] });
  const { name = "JSON", lenient = false } = options;
  const text = source.replace(/^\uFEFF/, "");
  const refuse = (offset: number, cause: string): never => {
    throw syntaxError(name, lineAt(text, offset), cause);
  };
  const open: (unknown[] | Record<string, unknown>)[] = [];
  let root: unknown;
  let key = "";

  const add = (value: unknown): void => {
    const parent = open.at(-1);
    if (parent === undefined) root = value;
    else if (Array.isArray(parent)) parent.push(value);
    // Plain assignment would take a `__proto__` key for the prototype.
    else Object.defineProperty(parent, key, { value, enumerable: true, writable: true, configurable: true });
  };
  const begin = (container: unknown[] | Record<string, unknown>, offset: number): void => {
    add(container);
    if (open.push(container) > MAX_NESTING) refuse(offset, `nested deeper than ${MAX_NESTING} levels`);
  };

  visit(
    text,
    {
      onObjectBegin: (offset) => begin({}, offset),
      onArrayBegin: (offset) => begin([], offset),
      onObjectEnd: () => void open.pop(),
      onArrayEnd: () => void open.pop(),
      onObjectProperty: (property, offset) => {
        if (Object.hasOwn(open.at(-1) ?? {}, property)) refuse(offset, `duplicate key \`${property}\``);
        key = property;
      },
      onLiteralValue: (value: unknown, offset) => {
        if (typeof value === "number" && !Number.isFinite(value)) refuse(offset, "number out of range");
        add(value);
      },
      onError: (code, offset, length) => refuse(offset, describe(code, text, offset, length)),
    },
    { disallowComments: !lenient, allowTrailingComma: lenient },
  );
  return { name, value: root, lineOf: (path) => lineOfPath(text, path) };
}

function describe(code: ParseErrorCode, text: string, offset: number, length: number): string {
  if (text.trim() === "") return "the file is empty";
  if (offset >= text.length) return "the JSON ends early; was the file cut short?";
  const pasted = pastedCause(text, lineAt(text, offset));
  if (pasted !== undefined) return `invalid JSON: ${pasted}`;
  const cause = printParseErrorCode(code).replace(/(?<=[a-z])(?=[A-Z])/g, " ");
  return `invalid JSON: ${cause.toLowerCase()} at \`${text.slice(offset, offset + Math.min(length, 30))}\``;
}

function lineOfPath(text: string, path: Path): number {
  const tree = parseTree(text, [], { allowTrailingComma: true });
  for (let depth = path.length; tree !== undefined && depth >= 0; depth--) {
    const node = findNodeAtLocation(tree, path.slice(0, depth));
    if (node !== undefined) return lineAt(text, node.parent?.type === "property" ? node.parent.offset : node.offset);
  }
  return 1;
}

import { type Document, isMap, isNode, isPair, isScalar, isSeq, Lexer, Parser, parseDocument, visit } from "yaml";
import { argument, checkArguments } from "../arguments.js";
import { messageOf } from "../errors.js";
import { lineAt, MAX_NESTING, type Path, pastedCause, type SourceDocument, syntaxError } from "./source.js";

/** Keys whose values are words for another program, or names. */
const WORD_KEYS: readonly unknown[] = ["command", "stop", "env", "flags", "launcher", "id", "class", "expect"];
/** Keys that hold a request's fields or a function's arguments, which may have any name. */
const FREE_KEYS: readonly unknown[] = ["extra_body", "defines", "tune", "kwargs"];

export function parseYamlDocument(source: string, name: string): SourceDocument {
  checkArguments("parseYamlDocument", { source: [argument.text, source] });
  const text = source.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  refuseDeepNesting(text, name);
  const document = parseDocument(text, { merge: true, prettyErrors: false });
  const [error] = document.errors;
  if (error !== undefined) {
    const line = lineAt(text, error.pos[0]);
    const cause = error.code === "MULTIPLE_DOCS" ? "a second document starts here; keep one to a file" : error.message;
    throw syntaxError(name, line, `invalid YAML: ${pastedCause(text, line) ?? cause}`);
  }
  if (document.contents === null) throw syntaxError(name, 1, "the file is empty");
  keepSpelling(document);
  try {
    return { name, text, value: document.toJS(), lineOf: (path) => lineAt(text, offsetOf(document.contents, path)) };
  } catch (cause) {
    throw syntaxError(name, 1, `invalid YAML: ${messageOf(cause)}`);
  }
}

/** As numbers, the words `3.10`, `0x0F` and `007` would reach their program as `3.1`, `15` and `7`. */
function keepSpelling(document: Document): void {
  visit(document, {
    Scalar(place, scalar, ancestors) {
      const { value, source } = scalar;
      if (place === "key" || !["number", "boolean"].includes(typeof value) || String(value) === source) return;
      const keys = ancestors.flatMap((node) => (isPair(node) && isScalar(node.key) ? [node.key.value] : []));
      if (keys.some((key) => FREE_KEYS.includes(key))) return;
      if (WORD_KEYS.includes(keys.at(-1)) || keys.at(-2) === "env") scalar.value = source;
    },
  });
}

/** Counts while parsing, since composing a deep document would overflow the stack before it could be looked at. */
function refuseDeepNesting(text: string, name: string): void {
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(text)) {
    Array.from(parser.next(lexeme));
    // The stack also holds the document and the scalar being read.
    if (parser.stack.length > MAX_NESTING + 2) {
      throw syntaxError(name, lineAt(text, parser.offset), `nested deeper than ${MAX_NESTING} levels`);
    }
  }
}

function offsetOf(root: unknown, path: Path): number {
  let node = root;
  let offset = 0;
  for (const step of path) {
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step) : undefined;
    node = isSeq(node) ? node.items[Number(step)] : pair?.value;
    const start = pair?.key ?? node;
    if (!isNode(start)) break;
    offset = start.range?.[0] ?? offset;
  }
  return offset;
}

import { isMap, isNode, isScalar, isSeq, Lexer, Parser, parseDocument } from "yaml";
import { messageOf } from "../errors.js";
import { lineAt, MAX_NESTING, type Path, pastedCause, type SourceDocument, syntaxError } from "./source.js";

export function parseYamlDocument(source: string, name: string): SourceDocument {
  const text = source.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  refuseDeepNesting(text, name);
  const document = parseDocument(text, { merge: true, prettyErrors: false });
  const [error] = document.errors;
  if (error !== undefined) {
    const line = lineAt(text, error.pos[0]);
    throw syntaxError(name, line, `invalid YAML: ${pastedCause(text, line) ?? error.message}`);
  }
  if (document.contents === null) throw syntaxError(name, 1, "the file is empty");
  try {
    return { name, value: document.toJS(), lineOf: (path) => lineAt(text, offsetOf(document.contents, path)) };
  } catch (cause) {
    throw syntaxError(name, 1, `invalid YAML: ${messageOf(cause)}`);
  }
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

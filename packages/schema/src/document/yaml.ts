import { isMap, isNode, isScalar, isSeq, parseDocument, visit } from "yaml";
import { messageOf } from "../errors.js";
import { lineAt, MAX_NESTING, type Path, type SourceDocument, syntaxError } from "./source.js";

export function parseYamlDocument(source: string, name: string): SourceDocument {
  const text = source.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  const document = parseDocument(text, { merge: true, prettyErrors: false });
  const [error] = document.errors;
  if (error !== undefined) throw syntaxError(name, lineAt(text, error.pos[0]), `invalid YAML: ${error.message}`);
  if (document.contents === null) throw syntaxError(name, 1, "the file is empty");
  visit(document, {
    Collection(_key, node, ancestors) {
      if (ancestors.filter((ancestor) => isMap(ancestor) || isSeq(ancestor)).length < MAX_NESTING) return;
      throw syntaxError(name, lineAt(text, node.range?.[0] ?? 0), `nested deeper than ${MAX_NESTING} levels`);
    },
  });
  try {
    return { name, value: document.toJS(), lineOf: (path) => lineAt(text, offsetOf(document.contents, path)) };
  } catch (cause) {
    throw syntaxError(name, 1, `invalid YAML: ${messageOf(cause)}`);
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

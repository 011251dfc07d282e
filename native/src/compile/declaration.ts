/** Reads a function's parameters from C-like text. */
import type { KernelParameter } from "./types.js";

const NOT_CODE = /\/\*[\s\S]*?\*\/|\/\/(?:\\\n|[^\n])*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'/g;
const TYPE_WORD = /^(?:void|char|short|int|long|float|double|signed|unsigned|const|volatile|_*restrict_*|_Bool|bool)$/;
const ATTRIBUTE = /__attribute__\s*\(\((?:[^()]|\([^()]*\))*\)\)|\[\[[^\]]*\]\]/g;

/** The text with its comments and quoted text left out. */
export function codeOf(text: string): string {
  return text.replace(NOT_CODE, " ");
}

/** `rms` of `llm::rms<256>`. */
export function bareName(entry: string): string {
  return /(\w+)\s*(?:<.*)?$/.exec(entry.replace(/<.*/s, ""))?.[1] ?? entry;
}

/** The parameters as the definition of `entry` writes them, or `null` if the code has none, or several that differ. */
export function declaredParameters(code: string, entry: string): KernelParameter[] | null {
  const lists = [...code.matchAll(new RegExp(String.raw`\b${bareName(entry)}\s*\(`, "g"))].flatMap((match) => {
    const { items, end } = listAt(code, match.index + match[0].length);
    const isDefinition = /^(?:\s|noexcept|->[^{;]*)*\{/.test(code.slice(end, end + 200).replace(ATTRIBUTE, ""));
    return isDefinition ? [items.map(parameterOf)] : [];
  });
  return new Set(lists.map((list) => JSON.stringify(list))).size === 1 ? (lists[0] ?? null) : null;
}

/** The types in what glue/declaration.inc left in a binary, or `null`. */
export function spelledTypes(binary: Uint8Array): string[] | null {
  const bytes = Buffer.from(binary.buffer, binary.byteOffset, binary.byteLength);
  const start = bytes.indexOf("LanegateFunction = ");
  if (start < 0) return null;
  const text = bytes.toString("utf8", start, bytes.indexOf(0, start));
  const list = /\(\s*\*\s*\)\s*\(/.exec(text);
  return list && listAt(text, list.index + list[0].length).items;
}

/** Gives a function that replaces each name in a type that the code's typedefs define in only one way. */
export function typedefResolver(code: string): (type: string) => string {
  const meanings = new Map<string, string | null>();
  const define = (name: string, type: string): void =>
    void meanings.set(name, meanings.has(name) && meanings.get(name) !== type ? null : type);
  for (const [, type = "", name = ""] of code.matchAll(/\btypedef\s+([\w\s*]+?[\s*])(\w+)\s*;/g)) {
    define(name, type.trim());
  }
  for (const [, name = ""] of code.matchAll(/\btypedef\s+enum\b[^;{]*\{[^}]*\}\s*(\w+)\s*;/g)) define(name, "int");
  const resolve = (type: string, within: readonly string[]): string =>
    type.replace(/\w+/g, (word) => {
      const meaning = within.includes(word) ? null : meanings.get(word);
      return meaning ? resolve(meaning, [...within, word]) : word;
    });
  return (type) => resolve(type, []).replace(/\benum\s+\w+/, "int");
}

/** The items of the list whose opening parenthesis is just before `start`, and where it ends. */
function listAt(code: string, start: number): { items: string[]; end: number } {
  const items = [""];
  let [end, depth] = [start, 0];
  while (end < code.length) {
    const character = code[end++] as string;
    if (character === ")" && depth === 0) break;
    if ("([{<".includes(character)) depth++;
    else if (")]}>".includes(character)) depth = Math.max(0, depth - 1);
    if (character === "," && depth === 0) items.push("");
    else items[items.length - 1] += character;
  }
  const trimmed = items.map((item) => item.replace(/\s+/g, " ").trim());
  return { items: /^(?:void)?$/.test(trimmed.join()) ? [] : trimmed, end };
}

function parameterOf(text: string): KernelParameter {
  const declared = text.replace(ATTRIBUTE, "").replace(/=.*/, "").trim();
  const [, type = "", name = "", array] = /^(.*[\s*&])(\w+)\s*(\[.*\])?$/.exec(declared) ?? [];
  if (name === "" || TYPE_WORD.test(name)) return { name: null, type: declared };
  return { name, type: type.trim() + (array ? " *" : "") };
}

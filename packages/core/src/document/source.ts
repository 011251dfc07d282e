import { LanegateError } from "../errors.js";

/** Deeper documents are refused before anything recurses into them. */
export const MAX_NESTING = 64;

export type Path = readonly (string | number)[];

/** Parsed text that still knows where each value stood. */
export interface SourceDocument {
  readonly name: string;
  readonly value: unknown;
  /** What was parsed, where that was YAML. */
  readonly text?: string;
  /** The line of the value at `path`, or of its nearest ancestor that exists. */
  lineOf(path: Path): number;
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split(/\r\n|\r|\n/).length;
}

/** What a copy from a web page or a chat leaves on `line`, which a parser's own message does not name. */
export function pastedCause(text: string, line: number): string | undefined {
  const found = text.split(/\r\n|\r|\n/)[line - 1] ?? "";
  if (found.startsWith("```")) return "this is a Markdown fence; remove the lines that start with ```";
  return /^\s*(?:- +)?[\w"-]+:\u00a0|^ *-?\u00a0/.test(found)
    ? "a no-break space stands where a plain one must"
    : undefined;
}

export function syntaxError(name: string, line: number, cause: string): LanegateError<"syntax"> {
  return new LanegateError("input", "syntax", `${name}:${line}: ${cause}`);
}

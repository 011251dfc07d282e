import { excerpt, type Warning, XpuSmiError } from "../errors.js";

export interface Line {
  readonly number: number;
  /** Without colour codes or trailing space. */
  readonly text: string;
  /** Trimmed, and with table borders turned into spaces, so that bordered and borderless tables read alike. */
  readonly flat: string;
}

/** A line of a paste: part of an answer, a remark beside it, the start of another command, or nothing of use. */
export type Sorted =
  | { readonly type: "content"; readonly line: Line }
  | { readonly type: "remark"; readonly warning: Warning }
  | { readonly type: "prompt" | "blank" };

// Zero bytes are dropped like terminal codes, which also makes UTF-16 with no byte-order mark readable.
export const LINE_END = /(?:\r\0?){0,2}\n|\r/;

const TERMINAL_CODES =
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these are what is being removed
  /\x1b(?:\[[0-?]{0,64}[ -/]?[@-~]|\][^\x07\x1b]{0,512}(?:\x07|\x1b\\)|[()][0-~]|[=>78])|[\0\ufeff\u200b]/g;
// An interrupt as the terminal echoes it, a quoted reply, and the time that a CI log puts before each line.
const DECORATION = /^(?:\^C|>(?: |$)|[\d-]{10}T[\d:]{8}\.\d{7}Z ?)|\^C$/g;
const RULE_OR_FENCE = /^(?:[+|]?[-=]{3}[-=+| ]*|```\w*)$/;
const PROMPT = /^(?:\([^()]*\) ?)?(?:\[?[\w.-]+@[\w.-]+[^$#%>]*[$#%>]|PS [^>]*>|(?:ba|z)?sh-[\d.]+[$#])/;
const COMMAND =
  /^(?:[^$#%>❯➜"|]*[$#%>❯➜][^"|]*?\s?|\+ |sudo |[\w~./-]*\/)?\b(?:xpu-smi|xpumcli)(?:\.exe)?(?: [-a-z]|$)/;
const COMMENT = /^(?:[$#❯➜](?: |$)|\[sudo\] )/;
const TOOL_ERROR =
  /^\[(?:error|critical|fatal)\]|^error:|^\[\d{4}-[^\]]*\] \[(?:error|critical)\]|^Sysman driver init|^Not supported|^The following arguments? w|^Run with --help|^Segmentation fault|^Aborted|: (?:error while loading shared|symbol lookup error|command not found|not yet implemented)/i;
const TOOL_MESSAGE = /^\[(?:info|warn|warning|debug|trace|\d{4}-[^\]]*)\]|^(?:MESA: )?warning:/i;

export function sortLine(raw: string, number: number): Sorted {
  const text = raw.replace(TERMINAL_CODES, "").replaceAll("\u00a0", " ").replace(DECORATION, "").trimEnd();
  const trimmed = text.trimStart();
  // The marks of these lines stand at their start; looking no further keeps the time linear.
  const head = trimmed.slice(0, 240);
  const isRow = /^(?:\d+[ ,:]|["|{}\]])/.test(head);
  if (!isRow) {
    if (TOOL_ERROR.test(head)) return remark("tool_error", trimmed, number);
    if (TOOL_MESSAGE.test(head)) return remark("tool_message", trimmed, number);
    if (PROMPT.test(head) || COMMAND.test(head)) return { type: "prompt" };
  }
  const flat = trimmed.startsWith("|") ? trimmed.replaceAll("|", "  ").trim() : trimmed;
  if (flat === "" || RULE_OR_FENCE.test(head) || COMMENT.test(head)) return { type: "blank" };
  return { type: "content", line: { number, text, flat } };
}

function remark(code: Warning["code"], text: string, line: number): Sorted {
  return { type: "remark", warning: { code, message: excerpt(text), line } };
}

/** Each row takes about a kilobyte of memory, however short it is. */
const MAX_LINES = 1_000_000;

/** The answers in a paste, split at its prompts, and the remarks among them. */
export function splitPaste(text: string): { sections: Line[][]; remarks: Warning[] } {
  const sections: Line[][] = [[]];
  const remarks: Warning[] = [];
  const raws = text.split(LINE_END, MAX_LINES + 1);
  if (raws.length > MAX_LINES) {
    throw new XpuSmiError("too_large", "the input has more than a million lines; read a long dump as a stream");
  }
  for (const [at, raw] of raws.entries()) {
    const sorted = sortLine(raw, at + 1);
    if (sorted.type === "content") sections.at(-1)?.push(sorted.line);
    else if (sorted.type === "remark") remarks.push(sorted.warning);
    else if (sorted.type === "prompt") sections.push([]);
  }
  for (const lines of sections) {
    const torn = endsTorn(lines, raws) && lines.pop();
    if (torn) remarks.push({ code: "ragged_row", message: `cut short: ${excerpt(torn.flat)}`, line: torn.number });
  }
  return { sections: sections.filter((lines) => lines.length > 0), remarks };
}

/** A last row that lacks the closing border of the one above, and any rule below, may have lost digits too. */
function endsTorn(lines: Line[], raws: string[]): boolean {
  if (raws[lines.at(-1)?.number ?? 0]?.includes("---")) return false;
  const [above, last] = lines.slice(-2).map(({ text }) => text.trimStart());
  return above?.endsWith("|") === true && last?.startsWith("|") === true && !last.endsWith("|");
}

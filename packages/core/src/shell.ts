import { quote, split } from "shlex";
import { argument, checkArguments } from "./arguments.js";
import { LanegateError } from "./errors.js";

/** The words of a command line, by a shell's rules for quotes and backslashes. Nothing is expanded. */
export function splitWords(line: string): string[] {
  checkArguments("splitWords", { line: [argument.text, line] });
  try {
    return split(line);
  } catch (cause) {
    // The line is not repeated, since it may hold a key.
    throw new LanegateError("input", "syntax", "a quote is not closed, or a backslash ends the line", { cause });
  }
}

/** One word of a command that a user may paste into a shell. */
export function shellWord(word: string): string {
  checkArguments("shellWord", { word: [argument.text, word] });
  return quote(word);
}

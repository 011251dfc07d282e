import { argument, checkArguments } from "../arguments.js";
import { splitWords } from "../shell.js";

const QUOTED_OR_OPERATOR = /'[^']*'|"(?:\\.|[^"\\])*"|\\.|([;&|<>]+)/gs;

/** Whether the word after this one is a script, as after `sh -c`. */
export function isScriptFlag(word: string): boolean {
  return /^-[eilux]*c$/.test(word);
}

/** A command's words, with the script of `sh -c` split into its own. Nothing is expanded. */
export function commandWords(command: readonly string[]): string[] {
  checkArguments("commandWords", { command: [argument.words, command] });
  return command.flatMap((word, at) =>
    isScriptFlag(command[at - 1] ?? "") ? commandWords(scriptWords(word)) : [word],
  );
}

function scriptWords(script: string): string[] {
  try {
    return splitWords(script.replace(QUOTED_OR_OPERATOR, (all, operator) => (operator ? ` ${operator} ` : all)));
  } catch {
    // `-c` is also Python's flag, and a comment may hold an apostrophe.
    return script.split(/\s+/);
  }
}

const SCRIPT_WORD = /(?:'[^']*'|"[^"]*"|[^\s;&|<>])+|[;&|<>]+/g;

/** Whether the word after this one is a script, as after `sh -c`. */
export function isScriptFlag(word: string): boolean {
  return /^-[eilux]*c$/.test(word);
}

/** A command's words, with the script of `sh -c` split into its own. Nothing is expanded. */
export function commandWords(command: readonly string[]): string[] {
  return command.flatMap((word, at) => {
    if (!isScriptFlag(command[at - 1] ?? "")) return [word];
    const inner = word.match(SCRIPT_WORD) ?? [];
    return commandWords(inner.map((each) => each.replace(/'([^']*)'|"([^"]*)"/g, "$1$2")));
  });
}

import { outputRedactor, replaceSecrets, shellWord } from "@lanegate/core";
import { withoutHomes } from "@lanegate/host";

const REDACTED = "REDACTED";

/** Text with no secret and no home folder. */
export function publicText(text: string): string {
  return withoutOwn(replaceSecrets(text, () => REDACTED));
}

/** A launch command that is fit to publish. */
export function publicCommand(command: string | readonly string[], env: Readonly<Record<string, string>> = {}): string {
  const variables = publicWords(Object.entries(env).map((pair) => pair.join("=")));
  const assignments = variables.map((variable) => variable.replace(/(?<==).*/s, quote));
  const words =
    typeof command === "string"
      ? [publicText(command.replace(/\s*\\\r?\n\s*/g, " "))]
      : publicWords(command).map(quote);
  return [...assignments, ...words].join(" ");
}

/** Words are cleaned before they are quoted, since quoting hides the words of a script. */
function publicWords(words: readonly string[]): string[] {
  return replaceSecrets(words, () => REDACTED).map(withoutOwn);
}

/** A shell may have put a secret of this environment under a flag whose name says nothing. */
function withoutOwn(text: string): string {
  return withoutHomes(outputRedactor(process.env)(text));
}

/** Quoted, `~` would no longer stand for a home folder. */
function quote(word: string): string {
  const plain = word.replaceAll("~", "/");
  return shellWord(plain) === plain ? word : shellWord(word);
}

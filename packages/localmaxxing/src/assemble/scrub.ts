import { homedir } from "node:os";
import { isSecretName, secretInCommand } from "@lanegate/schema";

const REDACTED = "REDACTED";

/** Keys that can be known by their shape, and passwords in URLs. */
export const SECRET_TEXT =
  /\bbhk_[0-9a-f]{40}|\bhf_[A-Za-z0-9]{30,}|\bgh[pousr]_\w{30,}|(?<![\w-])sk-[\w-]{20,}|(?<=:\/\/)[^\s/:@]+:[^\s/@]+(?=@)/g;
export const HOME_PATH =
  /(?<![\w.~-])(?:(?:\/var|\/usr)?\/home\/[^\s/'":]+|\/Users\/[^\s/'":]+|\/root(?![\w.-]))|[A-Za-z]:\\Users\\[^\s\\'"]+/g;

/** Text with no recognisable key, and with `~` for any home folder. */
function scrubText(text: string): string {
  const home = homedir().replace(/\/$/, "");
  return (home === "" ? text : text.replaceAll(`${home}/`, "~/"))
    .replace(HOME_PATH, "~")
    .replace(/(?<=(?<![\w.~-])(?:\/run)?\/media\/)[^\s/]+(?=\/)/g, "user")
    .replace(/(?<=\bBearer |[?&](?:token|key|api_key)=)[^\s&'"]+/gi, REDACTED)
    .replace(/("([\w-]+)"\s*:\s*")[^"]*/g, (all, start, name) => (isSecretName(name) ? start + REDACTED : all))
    .replace(SECRET_TEXT, REDACTED);
}

// A word as a shell sees it, quotes included.
const SHELL_WORD = /(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|\S)+/gs;

/** The same, and with no value of a secret flag or variable. The rest stays as it was written. */
export function publicText(text: string): string {
  const words = text.match(SHELL_WORD) ?? [];
  let at = 0;
  return scrubText(text.replace(SHELL_WORD, () => scrubWord(words, at++)));
}

function scrubWord(words: readonly string[], at: number): string {
  const word = words[at] ?? "";
  // vLLM takes several keys after the one flag.
  const flag = words.slice(0, at).findLast((earlier) => !/^\w[\w-]{5,}$/.test(earlier));
  const secret = secretInCommand(words, at) ?? (flag === "--api-key" && /^\w[\w-]{5,}$/.test(word) ? word : null);
  if (secret !== null) return word.slice(0, -secret.length) + REDACTED;
  // The script of `sh -c` is a command too.
  const [, mark, inner] = /^(['"])(.+)\1$/s.exec(word) ?? [];
  return inner === undefined ? word : `${mark}${publicText(inner)}${mark}`;
}

/** A launch command that is fit to publish. */
export function publicCommand(command: string | readonly string[], env: Readonly<Record<string, string>> = {}): string {
  const assignments = Object.entries(env).map(([name, value]) => `${name}=${quote(value)}`);
  const words = typeof command === "string" ? [command.replace(/\s*\\\r?\n\s*/g, " ")] : command.map(quote);
  return publicText([...assignments, ...words].join(" "));
}

function quote(word: string): string {
  return /^[\w@%+=:,./~-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

import { isSecretName, secretInCommand } from "@lanegate/schema";
import { withoutHomes } from "@lanegate/schema/host";

const REDACTED = "REDACTED";

/** Keys that can be known by their shape, and passwords in URLs. */
export const SECRET_TEXT =
  /\bbhk_[0-9a-f]{40}|\bhf_[A-Za-z0-9]{30,}|\bgh[pousr]_\w{30,}|(?<![\w-])sk-[\w-]{20,}|(?<=:\/\/)[^\s/:@]+:[^\s/@]+(?=@)/g;

// Named values inside a word: in JSON, in a header, in a query, and after Docker's `-e`.
const NAMED_VALUES = [
  /("([\w-]+)"\s*:\s*")[^"]*/g,
  /((?<=^|['"])([\w-]+): *(?:(?:Basic|Bearer|Token) )?)[^\s'"]+/gi,
  /((?:[?&]|(?<![\w-])-e)(\w+)=)[^\s&;'"]+/g,
];

/** Text with no recognisable key, and no home folder. */
function scrubText(text: string): string {
  const hide = (all: string, start: string, name: string): string => (isSecretName(name) ? start + REDACTED : all);
  return NAMED_VALUES.reduce((left, pattern) => left.replace(pattern, hide), withoutHomes(text))
    .replace(/(?<=\bBearer |[?&]key=)[^\s&'"]+|(?<=https?:\/\/)[^\s/@'"]+(?=@)/gi, REDACTED)
    .replace(SECRET_TEXT, REDACTED);
}

// A word as a shell sees it, quotes included.
const SHELL_WORD = /(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s;&|])+|[;&|]+/gs;

/** The same, and with no value of a secret flag or variable. The rest stays as it was written. */
export function publicText(text: string): string {
  const words = text.match(SHELL_WORD) ?? [];
  const scrubbed = words.map((word, at) => {
    // The script of `sh -c` is a command too.
    const [, mark, inner] = /^(['"])(.+)\1$/s.exec(word) ?? [];
    return withoutSecret(words, at) ?? (inner === undefined ? word : `${mark}${publicText(inner)}${mark}`);
  });
  return scrubText(text.replace(SHELL_WORD, () => scrubbed.shift() ?? ""));
}

const KEY_LIKE = /^\w[\w.+/=-]{5,}$/;

/** Word `at` with its secret hidden, or `null` if it is not the value of a secret flag or variable. */
function withoutSecret(written: readonly string[], at: number): string | null {
  const words = written.map((each) => each.replace(/^(['"])(-[\w-]+)\1$/, "$2"));
  const word = words[at] ?? "";
  // vLLM takes several keys after the one flag.
  const flag = words.slice(0, at).findLast((earlier) => !KEY_LIKE.test(earlier));
  const secret = secretInCommand(words, at) ?? (flag === "--api-key" && KEY_LIKE.test(word) ? word : null);
  return secret === null ? null : word.slice(0, -secret.length) + REDACTED;
}

/** A launch command that is fit to publish. */
export function publicCommand(command: string | readonly string[], env: Readonly<Record<string, string>> = {}): string {
  // Words are cleaned before they are quoted, since quoting hides the words of a script.
  const assignments = Object.entries(env).map(
    ([name, value]) => `${name}=${quote(isSecretName(name) ? REDACTED : publicText(value))}`,
  );
  const words =
    typeof command === "string"
      ? [publicText(command.replace(/\s*\\\r?\n\s*/g, " "))]
      : command.map((word, at) => quote(withoutSecret(command, at) ?? publicText(word)));
  return [...assignments, ...words].join(" ");
}

function quote(word: string): string {
  return /^[\w@%+=:,./~-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

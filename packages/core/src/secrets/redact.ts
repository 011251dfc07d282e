import { replaceShapes, secretsIn } from "./find.js";
import { isPlaceholder } from "./names.js";
import { replaceSpelledSecrets } from "./spelled.js";

export type Redact = (text: string) => string;
type Environment = Readonly<Record<string, string | undefined>>;

/** A placeholder such as `x` is no secret, or it would be cut out of every word. */
export const SHORTEST_SECRET = 4;

const BLANK = "[redacted]";
const COMMON_WORD = /^(?:[A-Za-z][a-z]{3,10}|\d{4,11})$/;
const LABEL =
  "keys?|bearer|auth(?:orization)?|pass(?:word|wd|phrase)?|pwd?|pat|cookie|credentials?|secret(?:str)?|[_-]token|token(?==)";

/** Replaces each secret in a text, also where JSON or a URL has escaped it. */
export function redactor(secrets: readonly (string | null | undefined)[]): Redact {
  const known = secrets
    .filter((secret): secret is string => (secret?.length ?? 0) >= SHORTEST_SECRET)
    .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret)]);
  const longestFirst = [...new Set(known)].sort((a, b) => b.length - a.length);
  return (text) => longestFirst.reduce((rest, secret) => rest.replaceAll(secret, BLANK), text);
}

/**
 * For a reply or a log that is read as data. A secret such as `llama`, `cache` or `1234` also occurs by chance, in
 * model names, metrics and token ids, so it is removed only where a label introduces it.
 */
export function dataRedactor(secrets: readonly (string | null)[]): Redact {
  const common = secrets.filter((secret) => COMMON_WORD.test(secret ?? ""));
  const anywhere = redactor(secrets.filter((secret) => !common.includes(secret)));
  if (common.length === 0) return anywhere;
  // One label may introduce a list of keys.
  const introduced = new RegExp(`(${LABEL})((?:\\W{1,8}(?:${common.join("|")}|redacted)\\b)+)`, "gi");
  const blanked = (list: string): string => list.replace(/\w+/g, (word) => (word === "redacted" ? word : BLANK));
  return (text) => anywhere(text).replace(introduced, (_all, label, list) => label + blanked(list));
}

/** For what a program prints: the secrets of its environment, any `others`, and whatever has the shape of a key. */
export function outputRedactor(env: Environment, others: readonly string[] = []): Redact {
  const variables = Object.entries(env).map(([name, value = ""]) => `${name}=${value}`);
  const known = dataRedactor([...secretsIn(variables).map(({ value }) => value), ...others]);
  return (text) => replaceShapes(known(text), ({ value }) => (isPlaceholder(value) ? value : BLANK));
}

/** The secrets that the fields of a request spell out. */
export function secretsOfFields(fields: object): string[] {
  const found: string[] = [];
  replaceSpelledSecrets(fields, "extra_body", (secret) => {
    found.push(secret);
    return secret;
  });
  return found;
}

/** The fields of a request, as they may be stored. */
export function publicFields<Fields extends object>(fields: Fields): Fields {
  return replaceSpelledSecrets(fields, "extra_body", () => BLANK) as Fields;
}

/** A URL without the parts that may hold a secret. */
export function publicUrl(url: string): string {
  return url.replace(/(?<=\/\/)[^/]*@|[?#].*/g, "");
}

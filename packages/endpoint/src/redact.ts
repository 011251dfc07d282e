type Redact = (text: string) => string;

/** A placeholder such as `x` is no secret, or it would be cut out of every word. */
export const SHORTEST_SECRET = 4;

const BLANK = "[redacted]";
const ORDINARY = /^(?:[A-Za-z][a-z]{3,10}|\d{4,11})$/;
const LABEL =
  "keys?|bearer|auth(?:orization)?|pass(?:word|wd|phrase)?|pwd?|pat|cookie|credentials?|secret(?:str)?|[_-]token|token(?==)";

/** Replaces each secret in a text. */
export function redactor(secrets: readonly (string | null)[]): Redact {
  const known = secrets.filter((secret): secret is string => (secret?.length ?? 0) >= SHORTEST_SECRET);
  known.sort((a, b) => b.length - a.length);
  return (text) => known.reduce((rest, secret) => rest.replaceAll(secret, BLANK), text);
}

/**
 * For a reply or a log that is read as data. A secret such as `llama`, `cache` or `1234` also occurs by chance, in
 * model names, metrics and token ids, so it is removed only where a label introduces it.
 */
export function dataRedactor(secrets: readonly (string | null)[]): Redact {
  const ordinary = secrets.filter((secret) => ORDINARY.test(secret ?? ""));
  const anywhere = redactor(secrets.filter((secret) => !ordinary.includes(secret)));
  if (ordinary.length === 0) return anywhere;
  // One label may introduce a list of keys.
  const introduced = new RegExp(`(${LABEL})((?:\\W{1,8}(?:${ordinary.join("|")}|redacted)\\b)+)`, "gi");
  const blanked = (list: string): string => list.replace(/\w+/g, (word) => (word === "redacted" ? word : BLANK));
  return (text) => anywhere(text).replace(introduced, (_all, label, list) => label + blanked(list));
}

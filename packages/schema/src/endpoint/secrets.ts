const SECRET_NAME =
  /(?:^|[-_])(?:api[-_]?keys?|(?:access|secret|private|admin|auth|license)[-_]?key|secret|passw(?:or)?d|credentials?|authorization)$/i;
// `HF_TOKEN` is a secret. `--bos-token` and `--cache-type-key` are not.
const SECRET_TOKEN = /(?:^-*|(?:^|[-_])(?:hf|hub|api|auth|access|bearer|session|github|gh)[-_]?)token$|^-hft$/i;
const SECRET_VARIABLE = /^[A-Z\d_]*(?:_KEY|(?<!(?:BOS|EOS|PAD|PER|STOP|FIRST))_TOKEN)$/;

/** Whether the value of this flag or environment variable is a secret, going by its name. */
export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name) || SECRET_TOKEN.test(name) || SECRET_VARIABLE.test(name);
}

/** The secret that word `at` of a command holds: after `--api-key`, in `--api-key=K`, or in `HF_TOKEN=K`. */
export function secretInCommand(words: readonly string[], at: number): string | null {
  const [word = "", before = ""] = [words[at], words[at - 1]];
  const assignment = /^(?:--env=)?([\w-]+)=(.+)$/s.exec(word);
  if (before.startsWith("-") && !word.startsWith("--") && isSecretName(before)) return word;
  return assignment !== null && isSecretName(assignment[1] ?? "") ? (assignment[2] ?? null) : null;
}

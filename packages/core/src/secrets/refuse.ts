import type { z } from "zod";
import type { Fault } from "../document/faults.js";
import { replaceSpelledSecrets } from "./spelled.js";

export const KEEP_SECRET_OUT =
  "seems to spell out a key, which the evidence would publish; keep it in an environment variable. Programs inherit those, and a server's settings may say {env:NAME}";

/** Where a value spells a secret out. `holder` is the key that it stands under, such as `command`. */
export function secretFaults(value: unknown, holder = ""): Fault[] {
  const faults = new Map<string, Fault>();
  replaceSpelledSecrets(value, holder, (secret, path) => {
    faults.set(path.join("\0"), { path, message: KEEP_SECRET_OUT });
    return secret;
  });
  return [...faults.values()];
}

/** For `.check` on the schema of anything that is stored with its evidence. */
export function keepsSecretsOut({ value, issues }: z.core.ParsePayload): void {
  if (issues.length > 0) return;
  for (const { path, message } of secretFaults(value))
    issues.push({ code: "custom", input: null, path: [...path], message });
}

/** For a command's words, or a shell's script. */
export function spellsNoSecret(command: string | readonly string[]): boolean {
  return secretFaults(command).length === 0;
}

import { spellSecrets } from "../endpoint/secrets.js";

export const KEEP_SECRET_OUT = "a campaign is stored with its evidence, so keep this secret in the environment";

/** For a command's words, or a shell's script. */
export function spellsNoSecret(command: string | readonly string[]): boolean {
  return !spellSecrets(typeof command === "string" ? ["sh", "-c", command] : command).includes(true);
}

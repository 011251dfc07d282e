import { secretsIn } from "./find.js";

export const KEEP_SECRET_OUT =
  "seems to spell out a key, which the evidence would publish; take it from a variable, or move the command into a script";

// Test commands say `--pass canonicalize` and `grep 'PASS: exact'`, so here the value must look like a key too.
const KEY_LIKE = /^['"]?(?:(?:hf_|sk-)\w|(?=[\w-]*\d)(?=[\w-]*[a-z])[\w-]{8})/i;

/** For a command's words, or a shell's script. */
export function spellsNoSecret(command: string | readonly string[]): boolean {
  return !secretsIn(command).some(({ value }) => KEY_LIKE.test(value));
}

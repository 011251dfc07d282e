import { isLoopbackUrl } from "@lanegate/schema";
import { EndpointError } from "../errors.js";

// These may hold a key to somebody else's service, so they are sent to this machine only.
const LOCAL_VARIABLES = ["VLLM_API_KEY", "LLAMA_API_KEY", "OPENAI_API_KEY"];

export function findKey(root: string, variable: string | undefined, env: NodeJS.ProcessEnv): string | null {
  const names = variable ? [variable] : ["LANEGATE_API_KEY", ...(isLoopbackUrl(root) ? LOCAL_VARIABLES : [])];
  const name = names.find((candidate) => env[candidate]?.trim());
  if (name === undefined) {
    if (!variable) return null;
    // Somebody may have passed the key where its variable's name belongs.
    const shown = /^[A-Z_][A-Z\d_]*$/.test(variable) ? variable : "named";
    throw new EndpointError("bad_key", `the variable ${shown} for the server's key is not set`);
  }
  const key = env[name]?.trim() ?? "";
  if (/[^\x20-\x7e]/.test(key)) throw new EndpointError("bad_key", `the key in ${name} has characters that no key has`);
  return key;
}

/** Replaces each secret in a text. A placeholder such as `x` is left, or it would be cut out of every word. */
export function redactor(secrets: readonly (string | null | undefined)[]): (text: string) => string {
  const known = secrets.filter((secret): secret is string => (secret?.length ?? 0) >= 4);
  known.sort((a, b) => b.length - a.length);
  return (text) => known.reduce((rest, secret) => rest.replaceAll(secret, "[redacted]"), text);
}

const ORDINARY = /^(?:[a-z]{4,11}|\d{4,11})$/i;

/**
 * For a reply that is read as data. A key such as `llama`, `token` or `1234` also occurs by chance, in model names,
 * metrics and token ids, so it is removed only where it is introduced as a key.
 */
export function dataRedactor(key: string | null): (text: string) => string {
  if (key === null || !ORDINARY.test(key)) return redactor([key]);
  const introduced = new RegExp(`((?:keys?|bearer|authorization|password|secret)\\W{1,8})${key}\\b`, "gi");
  return (text) => text.replace(introduced, "$1[redacted]");
}

import { isSecret } from "@lanegate/core";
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

/** A request with `{env:NAME}` filled in, in the fields that hold a secret. Its prompt stays as it was written. */
export function withSecretsFilled(body: object, env: NodeJS.ProcessEnv): object {
  const variable = (_all: string, name: string): string => {
    const value = env[name];
    if (value === undefined)
      throw new EndpointError("bad_key", `the request uses {env:${name}}, but ${name} is not set`);
    return value;
  };
  const filled = (name: string, value: unknown): unknown =>
    typeof value === "string" && isSecret(name, value) ? value.replace(/\{env:(\w+)\}/g, variable) : value;
  return JSON.parse(JSON.stringify(body, filled));
}

import { commandWords, secretsIn } from "@lanegate/core";
import { resolveUserPath } from "@lanegate/host";
import type { ServerSpec } from "@lanegate/schema";
import { EndpointError } from "../errors.js";

/** A server's declaration with its placeholders filled in. It holds secrets, and is never stored. */
export interface Launch {
  readonly url: string;
  readonly command: string[];
  readonly stop: string[] | null;
  /** The whole environment of the server. */
  readonly env: NodeJS.ProcessEnv;
  readonly secrets: string[];
}

export const VARIABLE_PLACEHOLDER = /\{env:(\w+)\}/g;

export function resolveLaunch(spec: ServerSpec, port: number, baseEnv: NodeJS.ProcessEnv): Launch {
  const variable = (name: string): string => {
    const value = baseEnv[name];
    if (value !== undefined) return value;
    throw new EndpointError("bad_server", `the server uses {env:${name}}, but ${name} is not set`);
  };
  const fill = (word: string): string => {
    const filled = word
      .replaceAll("{port}", String(port))
      .replace(VARIABLE_PLACEHOLDER, (_all, name) => variable(name));
    // As a shell does: at the start of a word, and of each item in an assignment's list.
    return filled.replace(/(?<=^|^[\w-]+=|^\w+=\S*:)~(?=\/)/g, () => resolveUserPath("~"));
  };
  const command = (spec.command ?? []).map(fill);
  const added = Object.entries(spec.env ?? {}).map(([name, value]) => [name, fill(`X=${value}`).slice(2)] as const);
  const env = { ...baseEnv, ...Object.fromEntries(added) };
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  const secrets = [command, variables].flatMap(secretsIn).map(({ value }) => value);
  const namedKey = spec.api_key_env === undefined ? undefined : env[spec.api_key_env];
  return {
    url: fill(spec.url ?? "http://127.0.0.1:{port}"),
    command,
    stop: spec.stop?.map(fill) ?? null,
    env,
    secrets: namedKey === undefined ? secrets : [...secrets, namedKey],
  };
}

/** The key that the command gives its server, if it can be known without running a shell. */
export function ownKeyOf({ command, env }: Launch): string | undefined {
  const keyIn = (words: readonly string[]): string | undefined =>
    words.join("\0").match(/\0--api-key[\0=]([^\0,]+)/)?.[1];
  const inScript = keyIn(commandWords(command));
  if (inScript === undefined || inScript === keyIn(command) || !/[$`]/.test(inScript)) return inScript;
  const name = /^\$\{?(\w+)\}?$/.exec(inScript)?.[1];
  return name === undefined ? undefined : env[name];
}

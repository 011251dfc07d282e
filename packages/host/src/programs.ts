import { homedir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { argument, checkArguments } from "@lanegate/core";
import which from "which";

/** Where a shell would find `program`, or `null`. A name with a slash is a path. */
export function findProgram(program: string, env: NodeJS.ProcessEnv = process.env): string | null {
  checkArguments("findProgram", { program: [argument.text, program], env: [argument.object, env] });
  // The library takes an empty entry for the current folder, and an empty path for this process's own.
  const path = (env.PATH ?? "").split(delimiter).filter(Boolean).join(delimiter) || "/dev/null";
  const found = which.sync(program, { path, nothrow: true });
  return found === null ? null : resolve(found);
}

/** Lanegate's folder in the user's XDG state or cache directory. It may not exist yet. */
export function userDir(kind: "state" | "cache"): string {
  checkArguments("userDir", { kind: [argument.oneOf("state", "cache"), kind] });
  const [variable, fallback] = kind === "state" ? ["XDG_STATE_HOME", ".local/state"] : ["XDG_CACHE_HOME", ".cache"];
  return join(process.env[variable] || join(homedir(), fallback), "lanegate");
}

import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join, resolve } from "node:path";

/** Where a shell would find `program`, or `null`. A name with a slash is a path. */
export function findProgram(program: string, env: NodeJS.ProcessEnv = process.env): string | null {
  const dirs = program.includes("/") ? [""] : (env.PATH ?? "").split(delimiter).filter(Boolean);
  return dirs.map((dir) => resolve(dir, program)).find(isExecutable) ?? null;
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Lanegate's folder in the user's XDG state or cache directory. It may not exist yet. */
export function userDir(kind: "state" | "cache"): string {
  const [variable, fallback] = kind === "state" ? ["XDG_STATE_HOME", ".local/state"] : ["XDG_CACHE_HOME", ".cache"];
  return join(process.env[variable] || join(homedir(), fallback), "lanegate");
}

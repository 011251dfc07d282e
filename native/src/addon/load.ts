import { accessSync, constants, existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { messageOf } from "@lanegate/core";
import { errorCodeOf, sha256, userDir } from "@lanegate/host";
import { isNativeErrorCode, NativeError } from "../errors.js";
import { addonFileName, BUILD_DIR, buildAddon } from "./build.js";
import type { Addon } from "./exports.js";

export type AddonStatus =
  | { readonly available: true; readonly path: string; readonly sha256: string; readonly compiler: string }
  | { readonly available: false; readonly reason: string };

let outcome: { addon: Addon; path: string } | NativeError | undefined;

/** The addon, built first if need be. */
export function addon(): Addon {
  return loaded().addon;
}

/** Builds the addon if need be, and loads it. Never throws. */
export function addonStatus(): AddonStatus {
  try {
    const { addon, path } = loaded();
    return { available: true, path, sha256: sha256(readFileSync(path)), compiler: addon.builtWith() };
  } catch (error) {
    return { available: false, reason: messageOf(error) };
  }
}

function loaded(): { addon: Addon; path: string } {
  try {
    outcome ??= findOrBuild();
  } catch (cause) {
    outcome = new NativeError("addon_unavailable", `The native addon could not be built: ${messageOf(cause)}`, {
      cause,
    });
  }
  if (outcome instanceof NativeError) throw outcome;
  return outcome;
}

/** The user's cache serves a package folder that is read-only, or that holds a build for another C library. */
function findOrBuild(): { addon: Addon; path: string } {
  const own = join(BUILD_DIR, addonFileName());
  const cached = join(userDir("cache"), "addon", addonFileName());
  for (const path of [own, cached].filter((candidate) => existsSync(candidate))) {
    try {
      return open(path);
    } catch {}
  }
  const path = !existsSync(own) && isWritable(BUILD_DIR) ? own : cached;
  buildAddon(path);
  return open(path);
}

function isWritable(dir: string): boolean {
  try {
    accessSync(dir, constants.W_OK);
    return true;
  } catch (error) {
    return errorCodeOf(error) === "ENOENT" && isWritable(dirname(dir));
  }
}

function open(path: string): { addon: Addon; path: string } {
  const raw: Record<string, (...args: unknown[]) => unknown> = createRequire(import.meta.url)(path);
  const functions = Object.entries(raw).map(([name, call]) => [
    name,
    (...args: unknown[]): unknown => {
      try {
        return call(...args);
      } catch (error) {
        const code = errorCodeOf(error);
        throw isNativeErrorCode(code) ? new NativeError(code, messageOf(error)) : error;
      }
    },
  ]);
  return { addon: Object.fromEntries(functions), path };
}

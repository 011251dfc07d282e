import { mkdirSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { LanegateError, messageOf } from "@lanegate/core";
import { errorCodeOf, expandHome } from "./read.js";

const CAUSES: Record<string, string> = {
  EEXIST: "a file is in the way",
  ENOTDIR: "a file is in the way",
  ENOENT: "no folder can be made there",
  EACCES: "permission denied",
  EPERM: "permission denied",
  EROFS: "the file system is read-only",
  ENOSPC: "the disk is full",
};

/**
 * Makes a folder and those above it, and says whether it is new. Node's `recursive` option tries for ever where the
 * system answers "no such file" under a folder that exists, as in /proc, so nothing in Lanegate uses it.
 */
export function makeFolder(dir: string): boolean {
  try {
    return make(resolve(expandHome(dir)));
  } catch (cause) {
    const why = CAUSES[errorCodeOf(cause) ?? ""] ?? messageOf(cause);
    throw new LanegateError("input", "unwritable_folder", `cannot make the folder ${dir}: ${why}`, { cause });
  }
}

function make(dir: string): boolean {
  if (isFolder(dir)) return false;
  make(dirname(dir));
  try {
    mkdirSync(dir);
    return true;
  } catch (error) {
    // Another process may have made it meanwhile.
    if (isFolder(dir)) return false;
    throw error;
  }
}

function isFolder(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() === true;
}

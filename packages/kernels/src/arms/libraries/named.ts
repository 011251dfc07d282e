/** Finds the libraries that code opens by name. The code must not run, so this errs on the side of too many. */
import { type Dirent, existsSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { expandHome } from "@lanegate/host";
import { LIBRARY_NAME } from "./own.js";

const OPENS_LIBRARIES = /\b(?:CDLL|cdll|PyDLL|LoadLibrary|load_library|load_module|dlopen)\b/;
const SEARCH_DEPTH = 3;
const MOST_FOLDERS = 500;

export interface Surroundings {
  readonly baseDir: string;
  readonly env: NodeJS.ProcessEnv;
}

/** For Python source. If it makes a name at run time, every library near it counts. */
export function librariesNamedInSource(text: string, file: string, { baseDir, env }: Surroundings): string[] {
  if (!OPENS_LIBRARIES.test(text)) return [];
  const lines = text
    .split("\n")
    .map((line) => [...line.matchAll(/(["'])([^"']+)\1/g)].map((match) => String(match[2])));
  // A path may be put together from the quoted words of a line, or be in a variable that one names.
  const paths = lines.flatMap((words) => words.flatMap((word, at) => [env[word] ?? word, join(...words.slice(at))]));
  const starts = [dirname(file), dirname(dirname(file)), baseDir];
  const places = paths.flatMap((path) => starts.map((start) => resolve(start, expandHome(path))));
  const folders = [...places.filter(isFolder), baseDir, ...searchPath(env, baseDir)];
  const near = [...librariesUnder(dirname(file), SEARCH_DEPTH), ...folders.flatMap((dir) => librariesUnder(dir, 1))];
  const names = paths.filter((path) => LIBRARY_NAME.test(path)).map((path) => basename(path));
  const exact = places.filter((place) => LIBRARY_NAME.test(place) && existsSync(place));
  const isMade = names.length === 0 || names.some((name) => /^\.|[{%*]/.test(name));
  return [...exact, ...near.filter((path) => isMade || names.includes(basename(path)))];
}

/** For a library, whose quoted text lies between zero bytes. */
export function librariesNamedInBinary(binary: Buffer, dir: string, { baseDir, env }: Surroundings): string[] {
  if (!binary.includes("dlopen\0")) return [];
  const names: string[] = [];
  for (let at = binary.indexOf(".so"); at >= 0; at = binary.indexOf(".so", at + 1)) {
    const around = binary.toString("utf8", Math.max(binary.lastIndexOf(0, at) + 1, at - 4096), binary.indexOf(0, at));
    if (LIBRARY_NAME.test(around)) names.push(around.replace(/^\$ORIGIN\//, ""));
  }
  const starts = [dir, baseDir, ...searchPath(env, baseDir)];
  return names.flatMap((name) => starts.map((start) => resolve(start, name))).filter((path) => existsSync(path));
}

/** Those in the folder, down to `depth` levels. */
export function librariesUnder(root: string, depth: number): string[] {
  const found: string[] = [];
  const pending = [{ dir: root, left: depth }];
  for (const { dir, left } of pending) {
    for (const entry of entriesOf(dir)) {
      const path = join(dir, entry.name);
      const descends = left > 1 && pending.length < MOST_FOLDERS && !/^(?:\.|node_modules$)/.test(entry.name);
      if (entry.isDirectory() && descends) pending.push({ dir: path, left: left - 1 });
      else if (!entry.isDirectory() && LIBRARY_NAME.test(entry.name) && existsSync(path)) found.push(path);
    }
  }
  return found;
}

function searchPath(env: NodeJS.ProcessEnv, baseDir: string): string[] {
  return (env.LD_LIBRARY_PATH ?? "").split(":").map((dir) => resolve(baseDir, dir));
}

function entriesOf(dir: string): Dirent[] {
  try {
    return readdirSync(dir, { withFileTypes: true });
  } catch {
    return [];
  }
}

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

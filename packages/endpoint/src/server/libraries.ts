import { readFileSync, realpathSync } from "node:fs";
import { basename } from "node:path";
import { resolveUserPath } from "@lanegate/host";
import type { LibraryCheck } from "@lanegate/schema";
import { attempt, processesOf } from "./family.js";
import { hashOnce } from "./identity.js";

/** Each mapped file's path, and where this process can read it. `null` if no process could be read. */
function mappedFiles(serverPid: number): Map<string, string> | null {
  const files = new Map<string, string>();
  for (const pid of processesOf(serverPid)) {
    const maps = attempt(() => readFileSync(`/proc/${pid}/maps`, "utf8")) ?? "";
    for (const [, path = ""] of maps.matchAll(/^(?:\S+ +){5}(\/.*)$/gm)) files.set(path, `/proc/${pid}/root${path}`);
  }
  return files.size === 0 ? null : files;
}

/** Looks for each library, by its hash, among the files of that name that the server's processes have mapped. */
export async function checkLibraries(
  serverPid: number,
  libraries: Readonly<Record<string, string>>,
  cwd: string,
): Promise<LibraryCheck[]> {
  const declared = Object.entries(libraries);
  const mapped = declared.length === 0 ? null : mappedFiles(serverPid);
  const checks: LibraryCheck[] = [];
  for (const [library, sha256] of declared) {
    const stems = [library, attempt(() => realpathSync(resolveUserPath(library, cwd))) ?? library].map(stemOf);
    const others: string[] = [];
    let loaded = false;
    for (const [path, readable] of mapped ?? []) {
      if (!stems.includes(stemOf(path))) continue;
      // A file replaced since it was mapped is listed as "(deleted)", which cannot be read and so cannot match.
      if ((await hashOnce(readable).catch(() => null)) === sha256) loaded = true;
      else others.push(path);
    }
    checks.push({ library, sha256, loaded: mapped === null ? null : loaded, others });
  }
  return checks;
}

function stemOf(path: string): string {
  return basename(path).replace(/\.so\b.*$/, "");
}

import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { findProgram, runProgram } from "@lanegate/host";
import type { Surroundings } from "./named.js";

const TIMEOUT_MS = 60_000;

export interface Dependencies {
  readonly paths: string[];
  /** The names of those that the system's loader does not find. */
  readonly missing: string[];
}

/** All that loading a library would load with it. The system's loader answers, and runs none of their code. */
export async function dependenciesOf(library: string | Uint8Array, around: Surroundings): Promise<Dependencies> {
  if (findProgram("ldd") === null) return { paths: [], missing: [] };
  if (typeof library !== "string") return withFile(library, (path) => dependenciesOf(path, around));
  const env = { ...around.env, LD_PRELOAD: "", LC_ALL: "C" };
  const { stdout } = await runProgram(["ldd", library], { cwd: around.baseDir, env, timeoutMs: TIMEOUT_MS });
  const all = (pattern: RegExp): string[] => [...stdout.matchAll(pattern)].map((match) => String(match[1]));
  return {
    paths: all(/^\s+(?:\S+ => )?(.*\/.*|(?!linux-vdso)\S+) \(0x/gm).map((path) => resolve(around.baseDir, path)),
    missing: all(/^\s+(\S+) => not found/gm),
  };
}

async function withFile<Result>(bytes: Uint8Array, work: (path: string) => Promise<Result>): Promise<Result> {
  const dir = await mkdtemp(join(tmpdir(), "lanegate-library-"));
  try {
    await writeFile(join(dir, "kernel.so"), bytes, { mode: 0o700 });
    return await work(join(dir, "kernel.so"));
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}

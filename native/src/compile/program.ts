/** Compilers that are programs of their own, and make a shared library. */
import { type SpawnSyncReturns, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import { findProgram } from "@lanegate/host";
import { NativeError } from "../errors.js";
import { type CompilerOutput, markedText } from "./compiler.js";
import type { KernelSource } from "./types.js";

const TIMEOUT_MS = 300_000;

/** A program's path, and the words that always follow it. */
export type Command = readonly [program: string, ...words: string[]];

/** A misspelt call fails now, and not when the library is first loaded. */
export const LINK_FLAGS = ["-fPIC", "-shared", ...(process.platform === "darwin" ? [] : ["-Wl,-z,defs"])];

/** The first of these command lines whose program exists. `missing` says how to get one. */
export function findCommand(lines: readonly string[], missing: (tried: string) => string): Command {
  for (const line of lines) {
    const [name = "", ...words] = findProgram(line) ? [line] : line.trim().split(/\s+/);
    const program = findProgram(name);
    if (program) return [program, ...words];
  }
  throw new NativeError("compiler_unavailable", missing(lines.join(", ")));
}

export function runCommand([program, ...words]: Command, args: readonly string[]): SpawnSyncReturns<string> {
  return spawnSync(program, [...words, ...args], { encoding: "utf8", timeout: TIMEOUT_MS, maxBuffer: 2 ** 26 });
}

/** The folder in which `#include "name"` is looked for, if the source has one. */
export function foldersOf({ path }: KernelSource): string[] {
  return isAbsolute(path) ? [dirname(path)] : [];
}

/**
 * Runs the compiler on the source as a file named `name`, and gives what it wrote. It must be a file: a compiler that
 * reads it once for the device and once for the host finds a pipe empty the second time.
 */
export function compileFile(
  command: Command,
  source: KernelSource,
  name: string,
  argsFor: (file: string) => readonly string[],
): Omit<CompilerOutput, "flags"> {
  const dir = mkdtempSync(join(tmpdir(), "lanegate-compile-"));
  try {
    const [file, output] = [join(dir, name), join(dir, "output")];
    writeFileSync(file, markedText(source));
    const { status, stdout, stderr, error } = runCommand(command, [...argsFor(file), "-o", output]);
    const log = (stdout ?? "") + (stderr ?? "") + (status === null ? (error?.message ?? "") : "");
    return { binary: status === 0 ? readFileSync(output) : null, log };
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

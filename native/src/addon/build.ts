// The package's build runs this before its dependencies are built, so it imports none of them.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { makeFolder } from "@lanegate/host";
import { PACKAGE_ROOT } from "../package-root.js";

export const BUILD_DIR = join(PACKAGE_ROOT, "dist/addon");

/** One set for every kernel, so that the control is compiled as well as the candidates. */
const FLAGS = [
  ...["-std=c++17", "-O3", "-ffp-contract=off", "-fopenmp-simd"],
  ...["-fPIC", "-shared", "-pthread", "-fvisibility=hidden", "-DNAPI_VERSION=8"],
  ...(process.platform === "darwin" ? ["-undefined", "dynamic_lookup"] : ["-ldl"]),
];

let sourcesSha256: string | undefined;

/** Of the C++ sources and the flags. */
export function addonSourcesSha256(): string {
  sourcesSha256 ??= ["addon", "cpu", "cpu/kernels", "cuda", "opencl"]
    .flatMap((dir) => readdirSync(join(PACKAGE_ROOT, dir)).map((name) => join(dir, name)))
    .filter((path) => /\.(cpp|h|inc)$/.test(path))
    .sort()
    .reduce((hash, path) => hash.update(path).update(readFileSync(join(PACKAGE_ROOT, path))), createHash("sha256"))
    .update(FLAGS.join(" "))
    .digest("hex");
  return sourcesSha256;
}

/** A build from other sources or for another platform, restored from a cache, is never taken for this one. */
export function addonFileName(): string {
  return `${process.platform}-${process.arch}-${addonSourcesSha256().slice(0, 16)}.node`;
}

/** Compiles the addon to `path`, whole or not at all. Throws an error that says why not. */
export function buildAddon(path: string): void {
  if (process.platform === "win32") throw new Error("it does not build on Windows; use WSL");
  const headers = join(dirname(createRequire(import.meta.url).resolve("node-api-headers")), "include");
  const compilers = process.env.CXX ? [process.env.CXX] : ["c++", "g++", "clang++"];
  const partial = `${path}.${process.pid}.partial`;
  makeFolder(dirname(path));
  for (const compiler of compilers) {
    const [program = "", ...own] = compiler.trim().split(/\s+/);
    const args = [...own, "addon/all.cpp", "-I", headers, "-o", partial, ...FLAGS];
    const result = spawnSync(program, args, { cwd: PACKAGE_ROOT, encoding: "utf8" });
    if (result.error && "code" in result.error && result.error.code === "ENOENT") continue;
    if (result.status === 0) {
      renameSync(partial, path);
      return;
    }
    rmSync(partial, { force: true });
    throw new Error(`${compiler} failed:\n${result.error?.message ?? result.stderr.trim()}`);
  }
  throw new Error(`no C++ compiler was found (tried ${compilers.join(", ")}). Install g++ or clang++, or set CXX`);
}

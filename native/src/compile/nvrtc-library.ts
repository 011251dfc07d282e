import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { messageOf } from "@lanegate/core";
import { findProgram } from "@lanegate/host";
import { addon } from "../addon/load.js";
import { NativeError } from "../errors.js";

interface Nvrtc {
  readonly version: string;
  /** Where `cuda_bf16.h` and its like were found. */
  readonly includeDirs: readonly string[];
}

let found: Nvrtc | undefined;

/** Finds and loads NVRTC. */
export function openNvrtc(): Nvrtc {
  if (found) return found;
  const native = addon();
  const chosen = process.env.LANEGATE_NVRTC_LIBRARY;
  const failures: string[] = [];
  for (const path of chosen ? [chosen.includes("/") ? resolve(chosen) : chosen] : candidates()) {
    try {
      // NVRTC looks for its built-ins by name, so those of a folder off the library path must be loaded already.
      const builtins = isAbsolute(path) ? filesIn(dirname(path), /^libnvrtc-builtins\.so\.\d+\.\d+$/) : [];
      found = { version: native.openNvrtc([...builtins, path]), includeDirs: includeDirsNear(path) };
      return found;
    } catch (error) {
      if (chosen || isAbsolute(path)) failures.push(` (${messageOf(error)})`);
    }
  }
  throw new NativeError(
    "compiler_unavailable",
    `NVRTC, which compiles CUDA kernels, was not found${failures.join("")}. Install the CUDA toolkit, or run ` +
      "`pip install nvidia-cuda-nvrtc nvidia-cuda-runtime`. LANEGATE_NVRTC_LIBRARY names one in an unusual place.",
  );
}

export function toolkitRoots(): string[] {
  const { CUDA_HOME, CUDA_PATH, CONDA_PREFIX } = process.env;
  const nvcc = findProgram("nvcc");
  const roots = [CUDA_HOME, CUDA_PATH, nvcc && dirname(dirname(realpathSync(nvcc))), CONDA_PREFIX];
  return [...roots, "/usr/local/cuda", "/opt/cuda"].filter((root): root is string => Boolean(root));
}

/** Lazy, since asking Python takes a process. */
function* candidates(): Generator<string> {
  const librariesIn = (dir: string): string[] => filesIn(dir, /^libnvrtc\.so\.\d+$/).reverse();
  yield* toolkitRoots().flatMap((root) => ["lib64", "lib"].flatMap((lib) => librariesIn(resolve(root, lib))));
  yield* ["libnvrtc.so.13", "libnvrtc.so.12"];
  for (const dir of pythonPaths()) {
    yield* filesIn(resolve(dir, "nvidia"), /^(cu\d+|cuda_nvrtc)$/).flatMap((wheel) => librariesIn(join(wheel, "lib")));
  }
}

function pythonPaths(): string[] {
  const python = process.env.LANEGATE_PYTHON || "python3";
  const { stdout } = spawnSync(python, ["-c", "import sys; print(*sys.path, sep='\\n')"], {
    encoding: "utf8",
    timeout: 20_000,
  });
  return (stdout ?? "").split("\n").filter(Boolean);
}

function includeDirsNear(library: string): string[] {
  const root = dirname(dirname(library));
  // The wheels of CUDA 12 keep the headers in a folder of their own.
  const own = isAbsolute(library) ? [basename(root) === "cuda_nvrtc" ? join(root, "../cuda_runtime") : root] : [];
  const dir = [...own, ...toolkitRoots()]
    .flatMap((each) => [
      join(each, "include"),
      ...filesIn(join(each, "targets"), /-linux$/).map((t) => join(t, "include")),
    ])
    .find((each) => existsSync(join(each, "cuda_bf16.h")));
  return dir ? [dir, ...filesIn(dir, /^cccl$/)] : [];
}

function filesIn(dir: string, pattern: RegExp): string[] {
  try {
    const names = readdirSync(dir).filter((name) => pattern.test(name));
    return names.sort().map((name) => join(dir, name));
  } catch {
    return [];
  }
}

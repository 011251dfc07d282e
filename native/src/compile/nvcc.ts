/** For CUDA files that hold host code too, which NVRTC refuses. */
import { join } from "node:path";
import type { Compiler } from "./compiler.js";
import { cudaFlags } from "./cuda.js";
import { toolkitRoots } from "./nvrtc-library.js";
import { type Command, compileFile, findCommand, foldersOf, runCommand } from "./program.js";

export const nvccCompiler: Compiler = {
  describe: () => `nvcc ${/V(\d[\d.]+)/.exec(runCommand(command(), ["--version"]).stdout)?.[1] ?? ""}`.trim(),

  compile(source, target) {
    const level = source.flags?.some((flag) => /^-O\d$/.test(flag)) ? [] : ["-O3"];
    const flags = [...level, "-shared", "-Xcompiler=-fPIC", "-Xlinker=-z,defs", ...cudaFlags(source, target)];
    const includes = foldersOf(source).flatMap((dir) => ["-I", dir]);
    return { ...compileFile(command(), source, "kernel.cu", (file) => [file, ...includes, ...flags]), flags };
  },
};

function command(): Command {
  return findCommand(
    toolkitRoots().map((root) => join(root, "bin/nvcc")),
    (tried) =>
      `CUDA files with host code or its headers need nvcc, which was not found (tried ${tried}). Install the ` +
      "CUDA toolkit, set CUDA_HOME, or keep only the __global__ function and what it calls in the file.",
  );
}

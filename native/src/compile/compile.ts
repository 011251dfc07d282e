import { argument, checkArguments } from "@lanegate/core";
import { NATIVE_BACKENDS, type NativeBackend } from "../device/types.js";
import { NativeError } from "../errors.js";
import { cCompiler } from "./c.js";
import type { Compiler, CompilerOutput } from "./compiler.js";
import { cudaCompiler } from "./cuda.js";
import { nvccCompiler } from "./nvcc.js";
import { openclCompiler } from "./opencl.js";
import { syclCompiler } from "./sycl.js";
import { findSymbol } from "./symbol.js";
import type { CompiledKernel, CompileTarget, KernelSource } from "./types.js";

const COMPILERS: Record<NativeBackend, Compiler> = { cpu: cCompiler, cuda: cudaCompiler, opencl: openclCompiler };

/** Compiles C, CUDA or OpenCL without loading it. `compile_failed` carries the compiler's log as it is. */
export function compileKernel(source: KernelSource, target: CompileTarget = {}): CompiledKernel {
  checkArguments("compileKernel", {
    source: [argument.having("backend", "text"), source],
    target: [argument.object, target],
  });
  const { binary, compiler, flags, log, resources } = compileWith(compilerOf(source.backend), source, target);
  // An OpenCL binary is the driver's own affair, and may be compressed.
  if (source.backend !== "opencl" && findSymbol(binary, source.entry) === null) {
    throw new NativeError("no_such_kernel", `${source.path} exports no function ${source.entry}`);
  }
  return { binary, compiler, flags, log, resources };
}

export function compileWith(
  compiler: Compiler,
  source: KernelSource,
  target: CompileTarget,
): CompiledKernel & Pick<CompilerOutput, "symbol" | "parameters"> {
  const name = compiler.describe(target);
  const { binary, resources, ...rest } = compiler.compile(
    { ...source, text: source.text.replace(/^\uFEFF/, "") },
    target,
  );
  if (!binary) throw new NativeError("compile_failed", `${source.path} did not compile:\n${rest.log.trimEnd()}`);
  const unknown = { registers: null, spillBytes: null, sharedBytes: null };
  return { ...rest, binary, compiler: name, resources: resources ?? unknown };
}

/** Name and version of a backend's compiler, or of one that only `compileCallable` uses. If there is none, the error says how to get one. */
export function describeCompiler(backend: NativeBackend | "sycl" | "nvcc", target: CompileTarget = {}): string {
  const compiler = backend === "sycl" ? syclCompiler : backend === "nvcc" ? nvccCompiler : compilerOf(backend);
  return compiler.describe(target);
}

function compilerOf(backend: NativeBackend): Compiler {
  if (NATIVE_BACKENDS.includes(backend)) return COMPILERS[backend];
  throw new NativeError("bad_argument", `The ${backend} backend has no compiler`);
}

/** Compiles a user's function with what a caller in another language needs: its parameters, and a way in. */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { argument, checkArguments } from "@lanegate/core";
import { NativeError } from "../errors.js";
import { PACKAGE_ROOT } from "../package-root.js";
import { cCompiler, isCpp, preprocess } from "./c.js";
import { compileWith } from "./compile.js";
import type { Compiler } from "./compiler.js";
import { cudaCompiler } from "./cuda.js";
import { bareName, codeOf, declaredParameters, spelledTypes, typedefResolver } from "./declaration.js";
import { nvccCompiler } from "./nvcc.js";
import { openclCompiler } from "./opencl.js";
import { requireSyclDevice, syclCompiler } from "./sycl.js";
import { findSymbol } from "./symbol.js";
import type { CallableKernel, CallableSource, CompileTarget, KernelParameter } from "./types.js";

/** What the compiler's messages call the text that follows the user's. */
const GLUE_FILE = "lanegate-glue";
const NEEDS_NVCC = /host functions?|JIT mode|open source file/;

type Build = (source: CallableSource, target: CompileTarget) => CallableKernel;

/** Like `compileKernel`. It also takes SYCL and CUDA with host code, and as `entry` a name such as `llm::rms<256>`. */
export function compileCallable(source: CallableSource, target: CompileTarget = {}): CallableKernel {
  checkArguments("compileCallable", {
    source: [argument.having("backend", "text"), source],
    target: [argument.object, target],
  });
  const host = source.sycl ? sycl : isCpp(source) ? cpp : c;
  return { cpu: host, cuda, opencl }[source.backend](source, target);
}

const c: Build = (source, target) => {
  const code = codeOf(preprocess(source) ?? "");
  const resolve = typedefResolver(code);
  const written = declaredParameters(code, source.entry);
  if (written === null) return exported(cCompiler, source, target);
  const slots = written.map(({ type }, at) => `*(${resolve(type).includes("*") ? "void *" : type} *)slots[${at}]`);
  const call = `const char *lanegate_call(void **slots) { (void)slots; ${source.entry}(${slots.join(", ")}); return 0; }`;
  const glued = withGlue(source, `__attribute__((visibility("default"))) ${call}`);
  const parameters = written.map(({ name, type }) => ({ name, type: resolve(type) }));
  return { ...compileWith(cCompiler, glued, target), form: "library", symbol: null, parameters, takesGeometry: false };
};

const cpp: Build = (source, target) => {
  try {
    return library(cCompiler, source, target, []);
  } catch (error) {
    // An overloaded function has no one type, and one from another file has none here. Either may still be exported.
    if (!failedInGlue(error)) throw error;
    return exported(cCompiler, source, target);
  }
};

const sycl: Build = (source, target) => {
  if (source.sycl) requireSyclDevice(source.sycl);
  return blamingEntry(source, () => library(syclCompiler, source, target, ["sycl"]));
};

const cuda: Build = (source, target) => {
  const code = codeOf(source.text);
  try {
    const glued = withGlue(source, glueText("declaration"));
    const { symbol = null, ...compiled } = blamingEntry(source, () => compileWith(cudaCompiler, glued, target));
    return { ...compiled, form: "module", symbol, parameters: spelled(compiled.binary, source), takesGeometry: true };
  } catch (error) {
    if (!(code.includes("<<<") || (error instanceof NativeError && NEEDS_NVCC.test(error.message)))) throw error;
  }
  const allCode = codeOf([source.text, ...(source.headers ?? [])].join("\n"));
  const takesGeometry = new RegExp(String.raw`__global__[^;{}]*\b${bareName(source.entry)}\s*\(`).test(allCode);
  return { ...blamingEntry(source, () => library(nvccCompiler, source, target, [])), takesGeometry };
};

const opencl: Build = (source, target) => {
  // Only here, since with this flag NVIDIA's driver cannot build a kernel that has no parameters, such as our probe.
  const flags = ["-cl-kernel-arg-info", ...(source.flags ?? [])];
  const { parameters, ...compiled } = compileWith(openclCompiler, { ...source, flags }, target);
  if (!parameters) throw new NativeError("no_such_kernel", `${source.path} has no kernel ${source.entry}`);
  // A driver tells each type by the name that it was written with.
  const resolve = typedefResolver(codeOf([...(source.headers ?? []), source.text].join("\n")));
  const told = parameters.every(({ name }) => name) ? parameters : null;
  const resolved = told?.map(({ name, type }) => ({ name, type: resolve(type) })) ?? null;
  return { ...compiled, form: "program", symbol: source.entry, parameters: resolved, takesGeometry: true };
};

function library(compiler: Compiler, source: CallableSource, target: CompileTarget, more: string[]): CallableKernel {
  const glued = withGlue(source, ["declaration", "call", ...more].map(glueText).join("\n"));
  const compiled = compileWith(compiler, glued, target);
  const parameters = spelled(compiled.binary, source);
  return { ...compiled, form: "library", symbol: null, parameters, takesGeometry: false };
}

function exported(compiler: Compiler, source: CallableSource, target: CompileTarget): CallableKernel {
  const compiled = compileWith(compiler, source, target);
  const symbol = findSymbol(compiled.binary, source.entry);
  if (symbol === null) throw new NativeError("no_such_kernel", `${source.path} exports no function ${source.entry}`);
  return { ...compiled, form: "library", symbol, parameters: null, takesGeometry: false };
}

/** The types are the compiler's. The names are the text's, where it plainly has as many. */
function spelled(binary: Uint8Array, { text, headers = [], entry }: CallableSource): KernelParameter[] | null {
  const types = spelledTypes(binary);
  const written = declaredParameters(codeOf([text, ...headers].join("\n")), entry);
  const names = written?.length === types?.length ? written : null;
  return types?.map((type, at) => ({ name: names?.[at]?.name ?? null, type })) ?? null;
}

function glueText(name: string): string {
  return readFileSync(join(PACKAGE_ROOT, "glue", `${name}.inc`), "utf8");
}

function withGlue(source: CallableSource, glue: string): CallableSource {
  return {
    ...source,
    text: `${source.text}\n\n#line 1 "${GLUE_FILE}"\n#define LANEGATE_ENTRY ${source.entry}\n${glue}`,
  };
}

/** Whether the first error is ours, and so about the entry and not about the user's code. */
function failedInGlue(error: unknown): boolean {
  const isFailure = error instanceof NativeError && error.code === "compile_failed";
  const first = isFailure ? /^.*\berror\b.*$/m.exec(error.message.replace(/^.*\n/, ""))?.[0] : undefined;
  return first?.includes(GLUE_FILE) ?? false;
}

function blamingEntry<Result>({ path, entry }: CallableSource, build: () => Result): Result {
  try {
    return build();
  } catch (cause) {
    if (!failedInGlue(cause)) throw cause;
    const message =
      `${path} has no one function \`${entry}\`. Write its namespace and template arguments, as in llm::rms<256>; ` +
      "one of several overloads needs a name of its own";
    throw new NativeError("no_such_kernel", message, { cause });
  }
}

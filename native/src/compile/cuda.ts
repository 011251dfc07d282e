import { addon } from "../addon/load.js";
import { findDevice } from "../device/list.js";
import type { KernelResources } from "../device/types.js";
import { type Compiler, defineFlags } from "./compiler.js";
import { openNvrtc } from "./nvrtc-library.js";
import { foldersOf } from "./program.js";
import { findSymbol } from "./symbol.js";
import type { CompileTarget, KernelSource } from "./types.js";

const INTEGER_TYPES = Object.entries({ 8: "char", 16: "short", 32: "int", 64: "long", ptr: "long" }).flatMap(
  ([bits, type]) => [`typedef signed ${type} int${bits}_t;`, `typedef unsigned ${type} uint${bits}_t;`],
);

/** NVRTC has no system headers, though what most kernels include them for is built in. */
const HEADERS = [
  ...["stdint.h", "inttypes.h"].map((name) => ({ name, text: `#pragma once\n${INTEGER_TYPES.join("\n")}\n` })),
  { name: "cstdint", text: `#pragma once\n#include <stdint.h>\nnamespace std {\n${INTEGER_TYPES.join("\n")}\n}\n` },
  ...["stddef", "math", "string", "stdio", "stdlib", "assert"]
    .flatMap((name) => [`${name}.h`, `c${name}`])
    .concat("cuda.h", "cuda_runtime.h")
    .map((name) => ({ name, text: "" })),
];

export const cudaCompiler: Compiler = {
  describe: () => `NVRTC ${openNvrtc().version}`,

  compile(source, target) {
    const { version, includeDirs } = openNvrtc();
    // nvcc's users write these by habit. NVRTC always optimises, and refuses them.
    const flags = cudaFlags(source, target).filter((flag) => !/^-O[1-3]$/.test(flag));
    const includes = [...foldersOf(source), ...includeDirs];
    // A result from NVRTC's cache comes without the assembler's report.
    const [major = 0, minor = 0] = version.split(".").map(Number);
    const report = ["--ptxas-options=-v", ...(major * 100 + minor >= 1209 ? ["--no-cache"] : [])];
    const all = [...flags, ...report, ...includes.map((dir) => `--include-path=${dir}`)];
    // NVRTC instantiates a template, and tells its mangled name, only when it is asked for that name.
    const asked = /^\w+$/.test(source.entry) ? "" : source.entry;
    const { binary, log, symbol: told } = addon().compileCuda(source.text, source.path, all, HEADERS, asked);
    const symbol = told ?? (binary && findSymbol(binary, source.entry)) ?? undefined;
    return { binary, log, flags, symbol, resources: readResources(log, symbol ?? "") };
  },
};

/** What NVRTC and nvcc both get: the card's architecture and unfused arithmetic, unless the user says otherwise. */
export function cudaFlags(source: KernelSource, target: CompileTarget): string[] {
  const given = source.flags ?? [];
  const unlessGiven = (pattern: RegExp, flag: () => string): string[] =>
    given.some((each) => pattern.test(each)) ? [] : [flag()];
  const architecture = (): string => target.architecture ?? findDevice("cuda", target.index ?? 0).architecture;
  return [
    ...unlessGiven(/^(-arch|--gpu-architecture|-gencode)/, () => `--gpu-architecture=${architecture()}`),
    ...unlessGiven(/^--?(fmad|use_fast_math)/, () => "--fmad=false"),
    ...defineFlags(source),
    ...given,
  ];
}

function readResources(log: string, symbol: string): KernelResources {
  const report = log.split("Compiling entry function '").find((part) => part.startsWith(`${symbol}'`));
  const read = (pattern: RegExp): number | null => (report ? Number(pattern.exec(report)?.[1] ?? 0) : null);
  return {
    registers: read(/Used (\d+) registers/),
    spillBytes: read(/(\d+) bytes spill stores/),
    sharedBytes: read(/(\d+) bytes smem/),
  };
}

import { dirname, isAbsolute } from "node:path";
import { addon } from "../addon/load.js";
import { findDevice } from "../device/list.js";
import type { KernelResources } from "../device/types.js";
import { type Compiler, defineFlags } from "./compiler.js";
import { openNvrtc } from "./nvrtc-library.js";
import { findSymbol } from "./symbol.js";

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
    const given = source.flags ?? [];
    const unlessGiven = (pattern: RegExp, flag: () => string): string[] =>
      given.some((each) => pattern.test(each)) ? [] : [flag()];
    const architecture = (): string => target.architecture ?? findDevice("cuda", target.index ?? 0).architecture;
    const flags = [
      ...unlessGiven(/^(-arch|--gpu-architecture)/, () => `--gpu-architecture=${architecture()}`),
      ...unlessGiven(/^--?(fmad|use_fast_math)/, () => "--fmad=false"),
      ...defineFlags(source),
      // nvcc's users write these by habit. NVRTC always optimises, and refuses them.
      ...given.filter((flag) => !/^-O[1-3]$/.test(flag)),
    ];
    const includes = [...(isAbsolute(source.path) ? [dirname(source.path)] : []), ...includeDirs];
    // A result from NVRTC's cache comes without the assembler's report.
    const [major = 0, minor = 0] = version.split(".").map(Number);
    const report = ["--ptxas-options=-v", ...(major * 100 + minor >= 1209 ? ["--no-cache"] : [])];
    const all = [...flags, ...report, ...includes.map((dir) => `--include-path=${dir}`)];
    const { binary, log } = addon().compileCuda(source.text, source.path, all, HEADERS);
    return { binary, log, flags, resources: readResources(log, (binary && findSymbol(binary, source.entry)) ?? "") };
  },
};

function readResources(log: string, symbol: string): KernelResources {
  const report = log.split("Compiling entry function '").find((part) => part.startsWith(`${symbol}'`));
  const read = (pattern: RegExp): number | null => (report ? Number(pattern.exec(report)?.[1] ?? 0) : null);
  return {
    registers: read(/Used (\d+) registers/),
    spillBytes: read(/(\d+) bytes spill stores/),
    sharedBytes: read(/(\d+) bytes smem/),
  };
}

import type { KernelResources, NativeBackend } from "../device/types.js";

/** Plain JSON: C or C++ for `cpu`, CUDA C++ for `cuda`, OpenCL C for `opencl`. */
export interface KernelSource {
  readonly backend: NativeBackend;
  readonly text: string;
  /** Names the file in the compiler's messages. If it is absolute, its folder is searched for includes. */
  readonly path: string;
  /** The function whose resources are reported. */
  readonly entry: string;
  readonly defines?: Readonly<Record<string, string | number>>;
  /** They override the defaults: `-O3 -ffp-contract=off` for C, `--fmad=false` for CUDA, none for OpenCL. */
  readonly flags?: readonly string[];
}

export interface CompileTarget {
  /** The device to compile for, 0 by default. */
  readonly index?: number;
  /** On CUDA, such as `sm_90`. With it no GPU is needed. */
  readonly architecture?: string;
}

export interface CompiledKernel {
  /** What `Device.load` takes. */
  readonly binary: Uint8Array;
  /** Name and version. */
  readonly compiler: string;
  /** All that were in effect, defaults and defines included. */
  readonly flags: readonly string[];
  /** The compiler's output, as it is. */
  readonly log: string;
  readonly resources: KernelResources;
}

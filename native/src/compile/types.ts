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

export interface CallableSource extends KernelSource {
  /** With the `cpu` backend: it is SYCL for a device of this kind. Its host code is a library like any other. */
  readonly sycl?: "cpu" | "gpu";
  /** The text of the user's own headers, where the function may be defined. */
  readonly headers?: readonly string[];
}

export interface KernelParameter {
  readonly name: string | null;
  /** With typedefs, macros and template arguments resolved, such as `const unsigned short *`. */
  readonly type: string;
}

export interface CallableKernel extends CompiledKernel {
  /** A shared library, a CUDA module or an OpenCL program. */
  readonly form: "library" | "module" | "program";
  /** The function's name in the binary, or `null` if the way in is `lanegate_call` of glue/call.inc. */
  readonly symbol: string | null;
  /** `null` if its declaration could not be read. */
  readonly parameters: readonly KernelParameter[] | null;
  /** Whether it is launched on a grid, and not called once. */
  readonly takesGeometry: boolean;
}

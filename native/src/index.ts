import type { BuiltinKernel, BuiltinPlan, BuiltinRequest } from "./builtins/types.js";
import type { CompiledKernel, CompileTarget, KernelSource } from "./compile/types.js";
import type { Device, DeviceInfo, DeviceOptions, Kernel, NativeBackend } from "./device/types.js";

export type * from "./builtins/types.js";
export type * from "./compile/types.js";
export * from "./device/types.js";
export { NativeError, type NativeErrorCode } from "./errors.js";

/** Builds the addon if need be, and loads it. Never throws. */
export declare function addonStatus():
  | { available: true; path: string; sha256: string; compiler: string }
  | { available: false; reason: string };
/** Throws `backend_unavailable`, saying why, when there is no driver. `LANEGATE_CPU_DEVICES=N` lists the CPU N times. */
export declare function listDevices(backend: NativeBackend): DeviceInfo[];
export declare function openDevice(backend: NativeBackend, index?: number, options?: DeviceOptions): Device;
/** Compiles C, CUDA or OpenCL without loading it. `compile_failed` carries the compiler's log as it is. */
export declare function compileKernel(source: KernelSource, target?: CompileTarget): CompiledKernel;
/** Name and version of the backend's compiler. Throws `compiler_unavailable`, saying how to get one. */
export declare function describeCompiler(backend: NativeBackend, target?: CompileTarget): string;
/** Loads no addon. */
export declare const BUILTIN_KERNELS: readonly BuiltinKernel[];
/** Loads no addon. Throws `no_such_kernel`, or `unsupported` for a shape or parameter. */
export declare function planBuiltin(name: string, request: BuiltinRequest): BuiltinPlan;
/** `device.load(plan.source && compileKernel(plan.source, device.info).binary, plan.entry)`. */
export declare function loadBuiltin(device: Device, plan: BuiltinPlan): Kernel;
/** Returns a private descriptor for what was stdout, and points descriptor 1 at stderr. */
export declare function claimStdout(): number;
export type PerfEvent =
  "cycles" | "instructions" | "cache_references" | "cache_misses" | "branch_misses" | "task_clock_ns" | "page_faults";
/** perf_event_open over all this process's threads while `work` runs. An event that the machine lacks is `null`. */
export declare function countCpuEvents(work: () => void): Record<PerfEvent, number | null>;

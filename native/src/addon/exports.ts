import type { DeviceInfo, IssuedLaunch, KernelResources } from "../device/types.js";

/** An opaque C++ object. */
export interface Handle {
  readonly handle: unique symbol;
}

export type RawArgument =
  | { readonly memory: Handle; readonly offset: number; readonly bytes: number }
  | { readonly host: Uint8Array }
  | { readonly i32: number }
  | { readonly f32: number };

export interface RawLaunch {
  readonly kernel: Handle;
  readonly args: readonly RawArgument[];
  readonly grid: readonly number[];
  readonly block: readonly number[];
  readonly sharedBytes: number;
  readonly alignmentBytes: number;
  readonly dependent: boolean;
}

export type RawDeviceInfo = Omit<DeviceInfo, "backend" | "index">;

export interface RawCompiled {
  readonly binary: Uint8Array | null;
  readonly log: string;
  /** NVRTC's, if it was asked for a name. */
  readonly symbol: string | null;
  /** OpenCL's, or `null` if it has no such kernel. What the driver does not tell is empty. */
  readonly parameters: { name: string; type: string }[] | null;
}

/** The functions of addon/module.cpp. They trust their ranges, which the callers check. */
export interface Addon {
  builtWith(): string;
  instructionSet(): string;
  listCuda(): RawDeviceInfo[];
  listOpencl(library: string): RawDeviceInfo[];
  openCpu(threads: number): Handle;
  openCuda(index: number): Handle;
  openOpencl(index: number): Handle;
  openNvrtc(libraries: readonly string[]): string;
  compileCuda(
    text: string,
    path: string,
    flags: readonly string[],
    headers: readonly { name: string; text: string }[],
    name: string,
  ): RawCompiled;
  compileOpencl(index: number, text: string, flags: string, entry: string): RawCompiled;
  allocate(device: Handle, bytes: number): Handle;
  allocateFenced(device: Handle, bytes: number): Handle;
  upload(memory: Handle, offset: number, data: Uint8Array): void;
  download(memory: Handle, offset: number, target: Uint8Array): void;
  fill(memory: Handle, offset: number, bytes: number, word: number): void;
  load(device: Handle, binary: Uint8Array, symbol: string, entry: string): { handle: Handle } & KernelResources;
  launchCount(kernel: Handle): number;
  record(device: Handle, launches: readonly RawLaunch[], graph: boolean): Handle;
  time(cycle: Handle, cycles: number): number;
  issued(cycle: Handle): IssuedLaunch[];
  setProfiling(device: Handle, active: boolean): void;
  release(object: Handle): void;
  moveToCpu(turn: number): void;
  startCounters(): Handle;
  readCounters(counters: Handle): (number | null)[];
}

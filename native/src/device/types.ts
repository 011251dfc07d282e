export const NATIVE_BACKENDS = ["cpu", "cuda", "opencl"] as const;
export type NativeBackend = (typeof NATIVE_BACKENDS)[number];

/** Plain JSON. What the driver does not tell is `null`. */
export interface DeviceInfo {
  readonly backend: NativeBackend;
  /** Its place among the backend's devices that this process can see. */
  readonly index: number;
  readonly name: string;
  readonly kind: "cpu" | "gpu" | "other";
  /** On CUDA `GPU-...`, as `nvidia-smi` prints it and `CUDA_VISIBLE_DEVICES` takes it. */
  readonly uuid: string | null;
  /** Such as `0000:3b:00.0`. */
  readonly pciAddress: string | null;
  readonly driverVersion: string | null;
  /** `sm_90` on CUDA; the widest instruction set on the CPU (`avx512`, `avx2`, `portable`); OpenCL's platform. */
  readonly architecture: string;
  /** Multiprocessors, compute units, or the logical CPUs that this process may use. */
  readonly computeUnits: number;
  readonly memoryBytes: number;
  /** The last-level cache. */
  readonly cacheBytes: number | null;
}

export interface DeviceOptions {
  /** The most threads that a built-in CPU kernel may use. By default, every CPU that this process may use. */
  readonly threads?: number;
}

/** A range of device memory. Every method returns when the device has finished. */
export interface DeviceBuffer {
  readonly byteLength: number;
  /** The same memory. A slice that a kernel will take should start at a multiple of 512 bytes, which suits every driver. */
  slice(byteOffset: number, byteLength: number): DeviceBuffer;
  /** Copies all of `data` to the start of this range. */
  upload(data: ArrayBufferView): void;
  /** Fills all of `target` from the start of this range, and returns it. */
  download<View extends ArrayBufferView>(target: View): View;
  /** Sets every 16-bit word. */
  fill(word: number): void;
  /** Gives up the whole allocation, slices included. It is freed once no cycle uses it. */
  release(): void;
}

/** From the driver or the compiler, never from the kernel's author. What neither tells is `null`. */
export interface KernelResources {
  readonly registers: number | null;
  /** CUDA's driver gives all local memory (spills and stack); its compiler gives spill stores alone. */
  readonly spillBytes: number | null;
  readonly sharedBytes: number | null;
}

export interface Kernel {
  readonly entry: string;
  readonly resources: KernelResources;
  /** How often it has run, counted where the addon calls the driver or the C function. */
  launchCount(): number;
  /** It is unloaded once no cycle uses it. A shared library stays in the process. */
  release(): void;
}

/** A typed array is used in place, so only the CPU takes one, and only in `run`. */
export type KernelArgument = DeviceBuffer | ArrayBufferView | { readonly i32: number } | { readonly f32: number };

/** A C function is called once, and needs none of this. */
export interface Geometry {
  /** Groups (CUDA's blocks) in one to three dimensions. On OpenCL too: the global size is `grid` times `block`. */
  readonly grid?: readonly number[];
  /** Items (threads) in a group. */
  readonly block?: readonly number[];
  /** CUDA's dynamic shared memory. */
  readonly sharedBytes?: number;
  /** CUDA's programmatic dependent launch: the kernel itself must wait for the one before it. */
  readonly dependent?: boolean;
  /** Buffers that do not start at a multiple of this are refused. */
  readonly alignmentBytes?: number;
}

export interface Launch extends Geometry {
  readonly kernel: Kernel;
  readonly args: readonly KernelArgument[];
}

/** Only CUDA has `graph`, which is its default. */
export type LaunchMode = "graph" | "eager";

export interface IssuedLaunch {
  readonly entry: string;
  readonly grid: readonly [number, number, number];
  readonly block: readonly [number, number, number];
}

/** A list of launches made ready to repeat. It reads whatever its buffers hold when it runs. */
export interface Cycle {
  /** The mode in effect. */
  readonly mode: LaunchMode;
  /** Runs the list `cycles` times with nothing in between, wholly in native code. Returns milliseconds for all. */
  time(cycles: number): number;
  /**
   * What one cycle issues. On CUDA it is read back from the driver's graph nodes. OpenCL and the CPU offer no such
   * view, so there it is what the addon enqueues or calls.
   */
  issued(): IssuedLaunch[];
  release(): void;
}

/** One interface for every backend. All calls are synchronous, and no thread stays awake between them. */
export interface Device {
  readonly info: DeviceInfo;
  /**
   * Contents are undefined. With a `fence`, the memory on that side cannot be read, so a kernel that tries is stopped.
   * OpenCL has no fences.
   */
  allocate(byteLength: number, options?: { readonly fence?: "before" | "after" }): DeviceBuffer;
  /**
   * Loads a shared library, a cubin or PTX, or an OpenCL program binary. A library's initialisers run now.
   * `null` stands for the addon's own CPU kernels.
   */
  load(binary: Uint8Array | null, entry: string): Kernel;
  /** Issues the launches in order, and waits for them. */
  run(launches: readonly Launch[]): void;
  record(launches: readonly Launch[], mode?: LaunchMode): Cycle;
  /** A kernel that does nothing: a cycle of these is the launch floor. */
  emptyLaunch(): Launch;
  /** Evicts the last-level cache by reading other memory. */
  flushCache(): void;
  /** The best of several passes over memory well beyond the cache. A copy counts bytes read and bytes written. */
  measureBandwidth(): { readonly copyBytesPerSecond: number; readonly readBytesPerSecond: number };
  /** Multiplies and adds FP32 subnormals on the device, and says whether they survive. */
  keepsSubnormals(): boolean;
  /** Marks `work` as the range for a CUDA profiler that was told not to begin by itself. Elsewhere it only runs it. */
  profile<Result>(work: () => Result): Result;
  /** Releases every buffer, kernel and cycle of this device. */
  close(): void;
}

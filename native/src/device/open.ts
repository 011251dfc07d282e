import type { Handle } from "../addon/exports.js";
import { addon } from "../addon/load.js";
import { checkInteger, INT32_MAX } from "../check.js";
import { findSymbol } from "../compile/symbol.js";
import { NativeError } from "../errors.js";
import { BufferRange, Handles } from "./buffer.js";
import { toRawLaunch } from "./launch.js";
import { findDevice } from "./list.js";
import { createProbes } from "./probes.js";
import type { Cycle, Device, DeviceOptions, Kernel, Launch, LaunchMode, NativeBackend } from "./types.js";

const FENCE_BYTES = 2 << 20;

export function openDevice(backend: NativeBackend, index = 0, options: DeviceOptions = {}): Device {
  const info = findDevice(backend, index);
  const native = addon();
  const open = {
    cpu: () => native.openCpu(checkInteger("threads", options.threads ?? info.computeUnits, 1, 1024)),
    cuda: () => native.openCuda(index),
    opencl: () => native.openOpencl(index),
  };
  const handles = new Handles();
  const device = handles.add(open[backend]());
  const kernels = new WeakMap<Kernel, Handle>();

  function load(binary: Uint8Array | null, entry: string): Kernel {
    if (binary === null ? backend !== "cpu" : binary.byteLength === 0) {
      throw new NativeError("load_failed", `There is no binary to load ${entry} from`);
    }
    const symbol = (binary && findSymbol(binary, entry)) ?? entry;
    const { handle, ...resources } = native.load(device, binary ?? new Uint8Array(), symbol, entry);
    const kernel = {
      entry,
      resources,
      launchCount: () => native.launchCount(handle),
      release: () => handles.release(handle),
    };
    kernels.set(kernel, handles.add(handle));
    return kernel;
  }

  function record(launches: readonly Launch[], mode: LaunchMode, takesHostArrays = false): Cycle {
    checkInteger("The number of launches", launches.length, 1);
    const raw = launches.map((launch) =>
      toRawLaunch(launch, handles.own(kernels.get(launch.kernel), "kernel"), handles, takesHostArrays),
    );
    const cycle = handles.add(native.record(device, raw, mode === "graph"));
    return {
      mode,
      time: (cycles) => native.time(cycle, checkInteger("cycles", cycles, 1, INT32_MAX)),
      issued: () => native.issued(cycle),
      release: () => handles.release(cycle),
    };
  }

  const core = {
    info,
    load,
    allocate: (...[byteLength, { fence } = {}]: Parameters<Device["allocate"]>) => {
      checkInteger("A buffer's length", byteLength, 1);
      const whole = Math.ceil(byteLength / FENCE_BYTES) * FENCE_BYTES;
      const memory = fence ? native.allocateFenced(device, whole) : native.allocate(device, byteLength);
      return new BufferRange(handles, handles.add(memory), fence === "after" ? whole - byteLength : 0, byteLength);
    },
    record: (launches: readonly Launch[], mode: LaunchMode = "graph") =>
      record(launches, backend === "cuda" ? mode : "eager"),
    run: (launches: readonly Launch[]) => {
      const cycle = record(launches, "eager", backend === "cpu");
      try {
        cycle.time(1);
      } finally {
        cycle.release();
      }
    },
  };

  return {
    ...core,
    ...createProbes(core),
    profile: (work) => {
      native.setProfiling(device, true);
      const result = work();
      native.setProfiling(device, false);
      return result;
    },
    close: () => handles.releaseAll(),
  };
}

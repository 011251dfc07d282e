import { probeSource } from "../builtins/sources.js";
import { compileKernel } from "../compile/compile.js";
import type { Device, DeviceBuffer, Kernel, Launch } from "./types.js";

type Core = Pick<Device, "info" | "allocate" | "load" | "run" | "record">;
type Probes = Pick<Device, "emptyLaunch" | "flushCache" | "measureBandwidth" | "keepsSubnormals">;

const MIB = 2 ** 20;
const GROUP_ITEMS = 256;
const ITEM_BYTES = { probe_copy: 16, probe_read: 64 };
const PASSES = 7;

/** FP32 bits of `a`, `b`, `c` and `a * b + c`: a subnormal factor, a subnormal product, a subnormal addend. */
const SUBNORMAL_CASES = [
  [0x00000001, 0x4b800000, 0, 0x01000000],
  [0x00800000, 0x3f000000, 0, 0x00400000],
  [0, 0, 0x00000003, 0x00000003],
] as const;

/** What a device can tell about itself by running small kernels. Each is built when it is first wanted. */
export function createProbes(device: Core): Probes {
  const { backend, cacheBytes, memoryBytes } = device.info;
  const kernels = new Map<string, Kernel>();
  let binary: Uint8Array | undefined;
  let flush: Launch | undefined;

  function probe(entry: string): Kernel {
    if (backend !== "cpu") binary ??= compileKernel(probeSource(backend), device.info).binary;
    const kernel = kernels.get(entry) ?? device.load(binary ?? null, entry);
    kernels.set(entry, kernel);
    return kernel;
  }

  /** Some drivers report only their smallest cache, hence the floor. Pages never written would all be one page. */
  function beyondCache(times: number, leastBytes: number): DeviceBuffer {
    const wanted = Math.min(Math.max(times * (cacheBytes ?? 0), leastBytes), 2048 * MIB, memoryBytes / 8);
    const buffer = device.allocate(Math.ceil(wanted / MIB) * MIB);
    buffer.fill(0x5a3c);
    return buffer;
  }

  function over(entry: keyof typeof ITEM_BYTES, to: DeviceBuffer, from: DeviceBuffer): Launch {
    const groupBytes = GROUP_ITEMS * ITEM_BYTES[entry];
    const block = [backend === "cpu" ? groupBytes : GROUP_ITEMS];
    return { kernel: probe(entry), args: [to, from], grid: [from.byteLength / groupBytes], block };
  }

  function bestSeconds(launch: Launch): number {
    // A GPU's pass is so short that several must share the cost of starting.
    const repeats = device.info.kind === "cpu" ? 1 : 4;
    const cycle = device.record([launch], "eager");
    const bestMs = Math.min(...Array.from({ length: PASSES }, () => cycle.time(repeats)));
    cycle.release();
    return bestMs / repeats / 1000;
  }

  return {
    emptyLaunch: () => ({ kernel: probe("probe_empty"), args: [] }),

    flushCache() {
      flush ??= over("probe_read", device.allocate(4), beyondCache(3, 128 * MIB));
      device.run([flush]);
    },

    measureBandwidth() {
      const from = beyondCache(device.info.kind === "cpu" ? 8 : 32, 256 * MIB);
      const to = device.allocate(from.byteLength);
      try {
        return {
          copyBytesPerSecond: (2 * from.byteLength) / bestSeconds(over("probe_copy", to, from)),
          readBytesPerSecond: from.byteLength / bestSeconds(over("probe_read", to, from)),
        };
      } finally {
        from.release();
        to.release();
      }
    },

    keepsSubnormals() {
      const values = device.allocate(12);
      const kept = SUBNORMAL_CASES.every(([a, b, c, expected]) => {
        values.upload(Uint32Array.of(a, b, c));
        device.run([{ kernel: probe("probe_multiply_add"), args: [values] }]);
        return values.download(new Uint32Array(1))[0] === expected;
      });
      values.release();
      return kept;
    },
  };
}

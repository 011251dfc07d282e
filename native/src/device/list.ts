import { readdirSync, readFileSync } from "node:fs";
import { availableParallelism, cpus, totalmem } from "node:os";
import { join } from "node:path";
import type { RawDeviceInfo } from "../addon/exports.js";
import { addon } from "../addon/load.js";
import { checkInteger } from "../check.js";
import { NativeError } from "../errors.js";
import { type DeviceInfo, NATIVE_BACKENDS, type NativeBackend } from "./types.js";

const LISTERS: Record<NativeBackend, () => RawDeviceInfo[]> = { cpu: listCpu, cuda: listCuda, opencl: listOpencl };

const WHEN_MISSING: Record<NativeBackend, string> = {
  cpu: "LANEGATE_CPU_DEVICES=N lists the processor N times.",
  cuda: "It needs an NVIDIA card, a driver for CUDA 12 or later, and CUDA_VISIBLE_DEVICES not to hide the card.",
  opencl:
    "It needs a loader and a driver (on Debian or Ubuntu: ocl-icd-libopencl1, with intel-opencl-icd for Arc or " +
    "pocl-opencl-icd for the CPU). LANEGATE_OPENCL_LIBRARY names a loader in an unusual place.",
};

/** Throws `backend_unavailable`, saying why, when there is no driver. */
export function listDevices(backend: NativeBackend): DeviceInfo[] {
  if (!NATIVE_BACKENDS.includes(backend)) {
    throw new NativeError("bad_argument", `The backend must be one of ${NATIVE_BACKENDS.join(", ")}, not ${backend}`);
  }
  try {
    return LISTERS[backend]().map((info, index) => ({ backend, index, ...info }));
  } catch (cause) {
    if (cause instanceof NativeError && cause.code === "backend_unavailable") throw unavailable(backend, cause.message);
    throw cause;
  }
}

export function findDevice(backend: NativeBackend, index: number): DeviceInfo {
  const devices = listDevices(backend);
  if (devices.length === 0) throw unavailable(backend, "no device was found");
  const device = devices[index];
  if (device) return device;
  const found = devices.map((each) => `${each.index} (${each.name})`).join(", ");
  const hint = backend === "cpu" ? ` ${WHEN_MISSING.cpu}` : "";
  throw new NativeError("no_such_device", `There is no ${backend} device ${index}; found ${found}.${hint}`);
}

function unavailable(backend: NativeBackend, reason: string): NativeError {
  const message = `The ${backend} backend is not available: ${reason}. ${WHEN_MISSING[backend]}`;
  return new NativeError("backend_unavailable", message);
}

function listCpu(): RawDeviceInfo[] {
  const count = checkInteger("LANEGATE_CPU_DEVICES", Number(process.env.LANEGATE_CPU_DEVICES || 1), 1, 64);
  const info: RawDeviceInfo = {
    name: cpus()[0]?.model.trim() || process.arch,
    kind: "cpu",
    uuid: null,
    pciAddress: null,
    driverVersion: null,
    architecture: addon().instructionSet(),
    computeUnits: availableParallelism(),
    memoryBytes: totalmem(),
    cacheBytes: cpuCacheBytes(),
  };
  return Array.from({ length: count }, () => info);
}

function cpuCacheBytes(): number | null {
  const dir = "/sys/devices/system/cpu/cpu0/cache";
  try {
    const levels = readdirSync(dir).filter((name) => name.startsWith("index"));
    const kibibytes = levels.map((level) => Number.parseInt(readFileSync(join(dir, level, "size"), "utf8"), 10));
    return Math.max(0, ...kibibytes) * 1024 || null;
  } catch {
    return null;
  }
}

/** The driver API tells only the CUDA version, which many driver releases share. */
function listCuda(): RawDeviceInfo[] {
  const release = nvidiaRelease();
  return addon()
    .listCuda()
    .map((info) => ({
      ...info,
      pciAddress: info.pciAddress?.toLowerCase() ?? null,
      driverVersion: release ? `${release} (${info.driverVersion})` : info.driverVersion,
    }));
}

function nvidiaRelease(): string | undefined {
  try {
    return /\s(\d{3}\.\d+(?:\.\d+)?)\s/.exec(readFileSync("/proc/driver/nvidia/version", "utf8"))?.[1];
  } catch {
    return undefined;
  }
}

function listOpencl(): RawDeviceInfo[] {
  const usual = process.platform === "darwin" ? "/System/Library/Frameworks/OpenCL.framework/OpenCL" : "libOpenCL.so.1";
  return addon().listOpencl(process.env.LANEGATE_OPENCL_LIBRARY || usual);
}

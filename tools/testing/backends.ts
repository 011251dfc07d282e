import { listDevices, type NativeBackend } from "@lanegate/native";
import { describe } from "vitest";
import { describeNeeding } from "./needs.js";

export function works(attempt: () => unknown): boolean {
  try {
    return Boolean(attempt());
  } catch {
    return false;
  }
}

export function hasDevice(backend: NativeBackend): boolean {
  return works(() => listDevices(backend).length);
}

/** CI has an OpenCL device but no GPU, so CUDA joins only where there is a card. */
export function describeBackends(name: string, suite: (backend: NativeBackend) => void): void {
  describe(`${name} on cpu`, () => suite("cpu"));
  describeNeeding("an OpenCL device", hasDevice("opencl"), `${name} on opencl`, () => suite("opencl"));
  if (hasDevice("cuda")) describe(`${name} on cuda`, () => suite("cuda"));
}

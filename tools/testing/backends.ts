import { describe } from "vitest";
import { describeNeeding } from "#testing/needs";
import { listDevices, type NativeBackend } from "../index.js";

export function works(attempt: () => unknown): boolean {
  try {
    return Boolean(attempt());
  } catch {
    return false;
  }
}

/** CI has an OpenCL device but no GPU, so CUDA joins only where there is a card. */
export function describeBackends(name: string, suite: (backend: NativeBackend) => void): void {
  const has = (backend: NativeBackend): boolean => works(() => listDevices(backend).length);
  describe(`${name} on cpu`, () => suite("cpu"));
  describeNeeding("an OpenCL device", has("opencl"), `${name} on opencl`, () => suite("opencl"));
  if (has("cuda")) describe(`${name} on cuda`, () => suite("cuda"));
}

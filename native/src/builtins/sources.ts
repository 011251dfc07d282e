import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { KernelSource } from "../compile/types.js";
import { PACKAGE_ROOT } from "../package-root.js";

export type GpuBackend = "cuda" | "opencl";

const EXTENSIONS = { cuda: "cu", opencl: "cl" } as const;
const COMMON = { cuda: "common.cuh", opencl: "common.cl" } as const;

function read(backend: GpuBackend, file: string): string {
  return readFileSync(join(PACKAGE_ROOT, backend, "kernels", file), "utf8");
}

/** One self-contained text, so that its hash covers all of the kernel. */
export function kernelSource(backend: GpuBackend, name: string, entry: string): KernelSource {
  const path = `${name}.${EXTENSIONS[backend]}`;
  return { backend, path, entry, text: `${read(backend, COMMON[backend])}\n${read(backend, path)}` };
}

export function probeSource(backend: GpuBackend): KernelSource {
  const path = `probes.${EXTENSIONS[backend]}`;
  return { backend, path, entry: "probe_empty", text: read(backend, path) };
}

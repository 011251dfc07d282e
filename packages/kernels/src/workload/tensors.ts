import type { TensorDtype, TensorSpec } from "@lanegate/schema";
import { product } from "./product.js";
import type { Tensors } from "./workload.js";

export const ELEMENT_BYTES: Readonly<Record<TensorDtype, 1 | 2 | 4 | 8>> = {
  bfloat16: 2,
  float16: 2,
  float32: 4,
  float64: 8,
  float8_e4m3fn: 1,
  float8_e5m2: 1,
  int8: 1,
  uint8: 1,
  int16: 2,
  int32: 4,
  int64: 8,
  bool: 1,
};

const PAGE_BYTES = 4096;

/** Rounds up to whole pages, of which even nothing takes one. */
export function inWholePages(bytes: number): number {
  return Math.max(1, Math.ceil(bytes / PAGE_BYTES)) * PAGE_BYTES;
}

export function bytesOf({ dtype, shape }: Pick<TensorSpec, "dtype" | "shape">): number {
  return product(shape) * ELEMENT_BYTES[dtype];
}

export function withRole(tensors: readonly TensorSpec[], role: TensorSpec["role"]): TensorSpec[] {
  return tensors.filter((tensor) => tensor.role === role);
}

export function dataOf(tensors: Tensors, spec: TensorSpec): Uint8Array {
  const data = tensors[spec.name];
  if (data?.length === bytesOf(spec)) return data;
  throw new RangeError(`the tensor ${spec.name} has ${data?.length ?? "no"} bytes, not ${bytesOf(spec)}`);
}

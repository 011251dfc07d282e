import { sum } from "@lanegate/core/stats";
import type { KernelPlan, TensorDtype, TensorSpec } from "@lanegate/schema";
import { product } from "./product.js";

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

/** Ends the name of the output that holds an input after the call has overwritten it. */
export const IN_PLACE = " after";

const PAGE_BYTES = 4096;

/** Rounds up to whole pages, of which even nothing takes one. */
export function inWholePages(bytes: number): number {
  return Math.max(1, Math.ceil(bytes / PAGE_BYTES)) * PAGE_BYTES;
}

/** From its first element to its last, with any gaps. */
export function bytesOf({ dtype, shape, strides }: Pick<TensorSpec, "dtype" | "shape" | "strides">): number {
  const isDense = strides === undefined || shape.includes(0);
  const span = isDense ? product(shape) : 1 + sum(shape.map((extent, axis) => (extent - 1) * (strides[axis] ?? 0)));
  return span * ELEMENT_BYTES[dtype];
}

/** What one call of a case must read and write: as its problem declares or its reference does, or else each tensor once. */
export function bytesMovedOf({ problem, workload }: KernelPlan): number {
  const once = workload.tensors.map((spec) => Math.min(bytesOf(spec), bytesOf({ ...spec, strides: undefined })));
  const work = problem?.cases[0]?.work;
  return work?.bytes ?? work?.touched_bytes ?? sum(once);
}

export function updatesInPlace(tensors: readonly TensorSpec[]): boolean {
  return tensors.some(({ name }) => name.endsWith(IN_PLACE));
}

export function withRole(tensors: readonly TensorSpec[], role: TensorSpec["role"]): TensorSpec[] {
  return tensors.filter((tensor) => tensor.role === role);
}

export function dataOf(tensors: Tensors, spec: TensorSpec): Uint8Array {
  const data = tensors[spec.name];
  if (data?.length === bytesOf(spec)) return data;
  throw new RangeError(`the tensor ${spec.name} has ${data?.length ?? "no"} bytes, not ${bytesOf(spec)}`);
}

/** The bytes of tensors, by name. */
export type Tensors = Readonly<Record<string, Uint8Array>>;

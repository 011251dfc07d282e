import { types } from "node:util";
import { NativeError } from "@lanegate/native";

const IS_TYPE = {
  Uint16Array: types.isUint16Array,
  Float32Array: types.isFloat32Array,
  Int32Array: types.isInt32Array,
};

function refuse(message: string): never {
  throw new NativeError("bad_argument", message);
}

export function checkArray(name: string, value: unknown, type: keyof typeof IS_TYPE, length?: number): void {
  if (!IS_TYPE[type](value)) refuse(`${name} must be of type ${type}`);
  const actual = (value as ArrayLike<number>).length;
  if (length !== undefined && actual !== length) refuse(`${name} must hold ${length} values, but holds ${actual}`);
}

export function checkScale(scale: unknown): void {
  if (typeof scale !== "number") refuse("scale must be a number");
}

export function checkApart(out: ArrayBufferView, inputs: Record<string, ArrayBufferView>): void {
  for (const [name, input] of Object.entries(inputs)) if (overlaps(out, input)) refuse(`out overlaps ${name}`);
}

export function overlaps(out: ArrayBufferView, input: ArrayBufferView): boolean {
  const start = Math.max(out.byteOffset, input.byteOffset);
  const end = Math.min(out.byteOffset + out.byteLength, input.byteOffset + input.byteLength);
  if (start >= end) return false;
  if (!types.isSharedArrayBuffer(out.buffer) || !types.isSharedArrayBuffer(input.buffer))
    return out.buffer === input.buffer;
  // Two handles to one block of shared memory are different objects, so a byte of `out` is flipped and put back.
  const [written, watched] = [new Uint8Array(out.buffer), new Uint8Array(input.buffer)];
  const before = Atomics.load(watched, start);
  Atomics.xor(written, start, 1);
  const followed = Atomics.load(watched, start) !== before;
  Atomics.xor(written, start, 1);
  return followed;
}

/** `canonicalFor` names a kernel that never reads the map. */
export function checkRoutes(routeMap: Int32Array, canonicalFor: string | null): void {
  for (let slot = 0; slot < routeMap.length; slot++) {
    const row = routeMap[slot] ?? 0;
    if (row < -1 || row >= routeMap.length) {
      refuse(`routeMap[${slot}] is ${row}, but must be -1 or a row from 0 to ${routeMap.length - 1}`);
    }
    if (canonicalFor !== null && row !== slot) {
      const message = `${canonicalFor} takes only the canonical route map 0, 1, 2, ..., but routeMap[${slot}] is ${row}`;
      throw new NativeError("unsupported", message);
    }
  }
}

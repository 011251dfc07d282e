/** The values of a tensor as bit patterns. */
import { FLOAT_FORMATS, type FloatFormat } from "@lanegate/core";
import type { TensorDtype } from "@lanegate/schema";
import { ELEMENT_BYTES } from "../tensors.js";

type Patterns = Uint8Array | Uint16Array | Uint32Array | BigUint64Array;

const FLOATS: Partial<Record<TensorDtype, FloatFormat>> = FLOAT_FORMATS;

const ARRAYS = { 1: Uint8Array, 2: Uint16Array, 4: Uint32Array, 8: BigUint64Array };

/** The distance between a NaN and a number, or between two integers. No tolerance covers it. */
const UNBRIDGEABLE = Number.MAX_SAFE_INTEGER;

/** With `nan: "class"` every NaN in it is the same quiet one. */
export function patternsOf(dtype: TensorDtype, data: Uint8Array, nan: "bits" | "class"): Patterns {
  const mayShare = nan === "bits" && data.length === data.buffer.byteLength;
  const patterns = new ARRAYS[ELEMENT_BYTES[dtype]]((mayShare ? data : new Uint8Array(data)).buffer as ArrayBuffer);
  const format = FLOATS[dtype];
  if (nan === "bits" || format === undefined) return patterns;
  if (patterns instanceof BigUint64Array) {
    const [lastNumber, quietNan] = [BigInt(format.lastNumber), BigInt(format.quietNan)];
    return patterns.map((bits) => (bits % signOf(dtype) > lastNumber ? quietNan : bits));
  }
  const [size, largest, quietNan] = [format.sign - 1, format.lastNumber, format.quietNan];
  for (let at = 0; at < patterns.length; at++) if (((patterns[at] as number) & size) > largest) patterns[at] = quietNan;
  return patterns;
}

export function differingIndices(first: Patterns, second: Patterns): number[] {
  const found: number[] = [];
  for (let at = 0; at < first.length; at++) if (first[at] !== second[at]) found.push(at);
  return found;
}

/** How many representable values lie from one of two differing patterns to the other. The two zeros are one value. */
export function ulpDistance(dtype: TensorDtype, first: number | bigint = 0, second: number | bigint = 0): number {
  const [largest, sign] = [BigInt(FLOATS[dtype]?.lastNumber ?? -1), signOf(dtype)];
  const [a, b] = [BigInt(first), BigInt(second)];
  if (a % sign > largest || b % sign > largest) return UNBRIDGEABLE;
  const distance = Number((a >= sign ? sign - a : a) - (b >= sign ? sign - b : b));
  return Math.min(UNBRIDGEABLE, Math.abs(distance));
}

export function hexOf(dtype: TensorDtype, bits: number | bigint = 0): string {
  return bits
    .toString(16)
    .toUpperCase()
    .padStart(2 * ELEMENT_BYTES[dtype], "0");
}

function signOf(dtype: TensorDtype): bigint {
  return 1n << BigInt(8 * ELEMENT_BYTES[dtype] - 1);
}

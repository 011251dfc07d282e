/** The values of a tensor as bit patterns. */
import type { TensorDtype } from "@lanegate/schema";
import { ELEMENT_BYTES } from "../tensors.js";

type Patterns = Uint8Array | Uint16Array | Uint32Array | BigUint64Array;

/** Without its sign, a pattern above `largest` is a NaN. */
const FLOATS: Partial<Record<TensorDtype, { largest: bigint; quietNan: bigint }>> = {
  bfloat16: { largest: 0x7f80n, quietNan: 0x7fc0n },
  float16: { largest: 0x7c00n, quietNan: 0x7e00n },
  float32: { largest: 0x7f800000n, quietNan: 0x7fc00000n },
  float64: { largest: 0x7ff0000000000000n, quietNan: 0x7ff8000000000000n },
  float8_e4m3fn: { largest: 0x7en, quietNan: 0x7fn },
  float8_e5m2: { largest: 0x7cn, quietNan: 0x7en },
};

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
    return patterns.map((bits) => (bits % signOf(dtype) > format.largest ? format.quietNan : bits));
  }
  const [size, largest, quietNan] = [Number(signOf(dtype)) - 1, Number(format.largest), Number(format.quietNan)];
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
  const [largest, sign] = [FLOATS[dtype]?.largest ?? -1n, signOf(dtype)];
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

/** New values in the likeness of a tensor's own, at little more than the cost of a copy. */
import { createCipheriv, createHash } from "node:crypto";
import type { TensorDtype } from "@lanegate/schema";
import { ELEMENT_BYTES } from "../tensors.js";

const ARRAYS = { 1: Uint8Array, 2: Uint16Array, 4: Uint32Array, 8: BigUint64Array };
const DRAWN_FROM = 2 ** 16;

/** The bits of the exponent, and the highest bits of the fraction, in a float's top 16 (or only 8) bits. */
const FIELDS: Partial<Record<TensorDtype, [exponent: number, fraction: number]>> = {
  bfloat16: [0x7f80, 0x007f],
  float16: [0x7c00, 0x03ff],
  float32: [0x7f80, 0x007f],
  float64: [0x7ff0, 0x000f],
  float8_e4m3fn: [0x78, 0x07],
  float8_e5m2: [0x7c, 0x03],
};

/** A cipher's key stream is the fastest seeded source that is the same on every machine. */
export function randomStream(key: string): (bytes: number) => ArrayBuffer {
  const stream = createCipheriv("aes-256-ctr", createHash("sha256").update(key).digest(), Buffer.alloc(16));
  return (bytes) => new Uint8Array(stream.update(Buffer.alloc(bytes))).buffer;
}

/** Each element drawn anew from the tensor's own, so their range and spread stay. */
export function redrawn(dtype: TensorDtype, bytes: Uint8Array, key: string): Uint8Array {
  const width = ELEMENT_BYTES[dtype];
  const from = new ARRAYS[width](new Uint8Array(bytes.subarray(0, DRAWN_FROM * width)).buffer);
  const to = new ARRAYS[width](bytes.length / width);
  const picks = new Uint16Array(randomStream(key)(2 * to.length));
  for (let at = 0; at < to.length; at++) to[at] = from[((picks[at] as number) * from.length) >>> 16] as never;
  return new Uint8Array(to.buffer);
}

/** Each float with another fraction. Signs, magnitudes, zeros and infinities stay where they are, as a mask needs. */
export function rescaled(dtype: TensorDtype, bytes: Uint8Array, key: string): Uint8Array {
  const [exponent, fraction] = FIELDS[dtype] ?? [];
  if (exponent === undefined || fraction === undefined) return bytes;
  const [copy, width] = [new Uint8Array(bytes), ELEMENT_BYTES[dtype]];
  const words = width === 1 ? copy : new Uint16Array(copy.buffer);
  const step = Math.ceil(width / 2);
  const noise = new Uint16Array(randomStream(key)((2 * words.length) / step));
  for (let at = 0; at < noise.length; at++) {
    const top = words[(at + 1) * step - 1] as number;
    const isOrdinary = (top & exponent) !== 0 && (top & exponent) !== exponent;
    if (isOrdinary) words[(at + 1) * step - 1] = top ^ ((noise[at] as number) & fraction);
  }
  return copy;
}

/** 0 to `count - 1` in a random order. */
export function permutation(count: number, key: string): Int32Array {
  const words = new Uint32Array(randomStream(key)(4 * count));
  return Int32Array.from(words.keys()).sort((a, b) => (words[a] as number) - (words[b] as number));
}

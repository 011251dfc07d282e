import { FLOAT_FORMATS, type FloatFormat } from "@lanegate/core";
import type { SeededTensor, TensorDtype } from "@lanegate/schema";
import { KernelError } from "../../errors.js";
import { randomStream } from "../../workload/host/fresh.js";
import { product } from "../../workload/product.js";

/** Makes an element from two random 32-bit words. */
type Draw = (a: number, b: number) => number;

const FLOATS = {
  bfloat16: [FLOAT_FORMATS.bfloat16, Uint16Array],
  float16: [FLOAT_FORMATS.float16, Uint16Array],
  float32: [FLOAT_FORMATS.float32, Uint32Array],
  // Widened from float32 afterwards.
  float64: [FLOAT_FORMATS.float32, Uint32Array],
  float8_e4m3fn: [FLOAT_FORMATS.float8_e4m3fn, Uint8Array],
  float8_e5m2: [FLOAT_FORMATS.float8_e5m2, Uint8Array],
} as const;
const INTEGERS = {
  int8: [-128, 127, Int8Array],
  uint8: [0, 255, Uint8Array],
  bool: [0, 1, Uint8Array],
  int16: [-32768, 32767, Int16Array],
  int32: [-(2 ** 31), 2 ** 31 - 1, Int32Array],
  int64: [Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER, Float64Array],
} as const;

export function isFloat(dtype: TensorDtype): dtype is keyof typeof FLOATS {
  return dtype in FLOATS;
}

const unit = (word: number): number => word / 2 ** 32;
const pick = (values: readonly number[], word: number): number => values[(word >>> 8) % values.length] as number;
const isEdge = (word: number): boolean => (word & 14) === 0;
// The sum of four bytes, because Math.log may differ between machines.
const normal = (a: number, b: number): number =>
  Math.abs((a & 255) + ((a >>> 8) & 255) + ((a >>> 16) & 255) + (a >>> 24) + unit(b) - 510.5) / 147.8;

/**
 * The kinds of epoch. Edge values get epochs of their own, since one NaN or huge value in every row would decide every
 * sum, and hide all else.
 */
function floatKinds(format: FloatFormat, { shape, finite }: SeededTensor): Draw[] {
  const { one, smallestNormal, largest } = format;
  const small = [0, 0, 1, smallestNormal - 1, smallestNormal, one - 1, one, one + 1];
  const extreme = [largest, ...(finite ? [] : format.nonFinite)];
  const [columns = 1] = shape.slice(-1);
  const extremeShare = 1 / Math.max(columns * (shape.length > 1 ? 2 : 0.5), 2);
  const plain: Draw = (a, b) => format.encode(normal(a, b));
  const magnitudes: Draw[] = [
    plain,
    (a, b) => (isEdge(b) ? pick(small, b) : plain(a, b)),
    // Exponents spread widely, so that the order of a sum matters.
    (a, b) => format.encode((normal(a, b) * (1 << ((b >>> 4) % 25))) / 4096),
    // Two significant bits, for rounding ties and exact cancellation.
    (a, b) => format.encode((a & 3) / (1 << ((b >>> 4) % 12))),
    (a) => a % (3 * smallestNormal),
    (a, b) => (unit(a) < extremeShare ? pick(extreme, b) : plain(b, a)),
    // Rare outliers, as in a model's activations.
    (a, b) => format.encode(normal(a, b) * ((b & 0xfe) === 0 ? 100 : 1)),
    (a) => a % (finite ? largest + 1 : format.sign),
  ];
  return magnitudes.map((magnitude) => (a, b) => magnitude(a, b) + (b & 1) * format.sign);
}

/** Uniform, with both ends and any of 0 and 1 between them. Values are ranked as signed bit patterns. */
function floatsWithin(format: FloatFormat, [low, high]: readonly [number, number]): Draw | null {
  const rank = (value: number): number => Math.sign(value) * format.encode(Math.abs(value));
  const value = (ranked: number): number => Math.sign(ranked) * format.decode(Math.abs(ranked));
  const lowest = rank(low) + (value(rank(low)) < low ? 1 : 0);
  const highest = rank(high) - (value(rank(high)) > high ? 1 : 0);
  if (lowest > highest) return null;
  const edges = [lowest, highest, 0, 1, -1, format.one, -format.one];
  return (a, b) => {
    const drawn = isEdge(b) ? pick(edges, b) : rank(low + unit(a) * (high - low));
    const ranked = Math.min(Math.max(drawn, lowest), highest);
    return ranked < 0 ? format.sign - ranked : Math.abs(ranked);
  };
}

function integersWithin(lowest: number, highest: number): Draw | null {
  if (lowest > highest) return null;
  const edges = [lowest, highest, 0, 1, -1].filter((edge) => edge >= lowest && edge <= highest);
  return (a, b) => (isEdge(b) ? pick(edges, b) : lowest + Math.floor(unit(a) * (highest - lowest + 1)));
}

function kindsOf(spec: SeededTensor): (Draw | null)[] {
  const { dtype, range } = spec;
  if (isFloat(dtype)) return range ? [floatsWithin(FLOATS[dtype][0], range)] : floatKinds(FLOATS[dtype][0], spec);
  const [least, most] = INTEGERS[dtype];
  const [low, high] = range ?? [least, most];
  return [integersWithin(Math.max(Math.ceil(low), least), Math.min(Math.floor(high), most))];
}

/** After this many epochs the kinds begin again, with every input at the ordinary one. */
export const EPOCHS_OF_KINDS = 64;
const CHUNK_ELEMENTS = 1 << 15;

function fill(elements: { length: number; [index: number]: number }, draw: Draw, key: string): void {
  const next = randomStream(key);
  for (let start = 0; start < elements.length; start += CHUNK_ELEMENTS) {
    const count = Math.min(CHUNK_ELEMENTS, elements.length - start);
    const words = new Uint32Array(next(8 * count));
    for (let at = 0; at < count; at++)
      elements[start + at] = draw(words[2 * at] as number, words[2 * at + 1] as number);
  }
}

/**
 * The bytes of input number `position` in each epoch. Inputs go through the kinds of epoch out of step, so that every
 * kind of one meets every kind of the next within 64 epochs.
 */
export function seededTensor(
  name: string,
  spec: SeededTensor,
  seed: number,
  position: number,
): (epoch: number) => Uint8Array {
  const { dtype, shape, range } = spec;
  const kinds = kindsOf(spec).filter((kind) => kind !== null);
  if (kinds.length === 0) {
    throw new KernelError(
      "input",
      "invalid_workload",
      `the range [${range?.join(", ")}] of \`${name}\` holds no ${dtype}`,
    );
  }
  const count = product(shape);
  return (epoch) => {
    const elements = new (isFloat(dtype) ? FLOATS[dtype][1] : INTEGERS[dtype][2])(count);
    const kind = kinds[(epoch + position * Math.floor(epoch / kinds.length)) % kinds.length] as Draw;
    fill(elements, kind, `${seed} ${name} ${epoch}`);
    if (dtype === "float64") return new Uint8Array(Float64Array.from(new Float32Array(elements.buffer)).buffer);
    return new Uint8Array(
      (dtype === "int64" ? BigInt64Array.from(elements, (value) => BigInt(value)) : elements).buffer,
    );
  };
}

import { expect, it } from "vitest";
import { patternsOf, ulpDistance } from "./values.js";

it("makes all NaNs one, and leaves infinities and the caller's bytes alone", () => {
  const bits = Uint16Array.of(0xffc1, 0x7f81, 0xff80, 0x7c01);
  const bytes = new Uint8Array(bits.buffer);
  expect([...patternsOf("bfloat16", bytes, "class")]).toEqual([0x7fc0, 0x7fc0, 0xff80, 0x7c01]);
  expect([...patternsOf("float16", bytes, "class")]).toEqual([0x7e00, 0x7e00, 0x7e00, 0x7e00]);
  expect([...patternsOf("int16", bytes, "class")]).toEqual([0xffc1, 0x7f81, 0xff80, 0x7c01]);
  const doubles = new Uint8Array(BigUint64Array.of(0xfff0000000000001n, 0xfff0000000000000n).buffer);
  expect([...patternsOf("float64", doubles, "class")]).toEqual([0x7ff8000000000000n, 0xfff0000000000000n]);
});

it.each([
  ["bfloat16", 0x3f7f, 0x3f81, 2],
  ["bfloat16", 0x8001, 0x0001, 2],
  ["float32", 0x80000000, 0, 0],
  ["float64", 0x3ff0000000000000n, 0x3ff0000000000001n, 1],
  ["float16", 0x7c00, 0x7c01, Number.MAX_SAFE_INTEGER],
  ["int32", 1, 2, Number.MAX_SAFE_INTEGER],
] as const)("measures %s %s to %s as %i ULP", (dtype, first, second, distance) => {
  expect(ulpDistance(dtype, first, second)).toBe(distance);
});

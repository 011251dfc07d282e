import fc from "fast-check";
import { expect, it } from "vitest";
import { durationMsSchema, sizeBytesSchema, timeoutMsSchema } from "./primitives.js";

it.each([
  ["100B", 100],
  ["1 kB", 1000],
  ["8G", 8e9],
  [" 1.5GiB ", 1.5 * 2 ** 30],
  ["512Mi", 2 ** 29],
  [0, 0],
  ["512", undefined],
  ["1iB", undefined],
])("reads the size %j as %j", (text, bytes) => {
  expect(sizeBytesSchema.safeParse(text).data).toBe(bytes);
});

it("refuses a duration that a timer cannot hold, and a time limit of 0", () => {
  expect(durationMsSchema.parse("500h")).toBe(1.8e9);
  expect(() => durationMsSchema.parse("1000h")).toThrow("longer than the limit of 500h");
  expect(() => timeoutMsSchema.parse("0s")).toThrow("above 0");
});

it("reads any text as a finite amount, or refuses it", () => {
  const piece = fc.constantFrom(..."0 9 1e9 . , - ms µs h min k G i B constructor".split(" "), " ", "9".repeat(400));
  let accepted = 0;
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 4 }), (pieces) => {
      for (const schema of [durationMsSchema, sizeBytesSchema]) {
        const { success, data } = schema.safeParse(pieces.join(""));
        if (!success) continue;
        accepted++;
        expect(Number.isFinite(data) && data >= 0).toBe(true);
      }
    }),
    { seed: 1, numRuns: 2000 },
  );
  expect(accepted).toBeGreaterThan(10);
});

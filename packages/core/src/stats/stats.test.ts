import { expect, it } from "vitest";
import { median, medianInterval, quantile, signTest } from "./index.js";

const upTo = (count) => Array.from({ length: count }, (_, at) => count - at);

it("interpolates quantiles", () => {
  expect(median([4, 1, 10, 2])).toBe(3);
  expect(quantile(upTo(13), 0.1)).toBeCloseTo(2.2);
  expect(() => median([])).toThrow(RangeError);
});

it("takes the order statistics of the binomial table", () => {
  expect(medianInterval(upTo(31))).toMatchObject({ median: 16, low: 10, high: 22 });
  expect(medianInterval(upTo(31)).confidence).toBeCloseTo(0.9706, 4);
  expect(medianInterval(upTo(13))).toMatchObject({ low: 3, high: 11 });
});

it("says how little a few values cover", () => {
  expect(medianInterval(upTo(3))).toEqual({ median: 2, low: 1, high: 3, confidence: 0.75 });
  expect(medianInterval([5]).confidence).toBe(0);
});

it("gives the sign test's exact p-value", () => {
  expect(signTest([1, 1, 1, 1, 1, 0])).toBe(0.0625);
  expect(signTest([1, -1])).toBe(1);
  expect(signTest([...Array(28).fill(1), -1, -1, -1])).toBeCloseTo((2 * 4992) / 2 ** 31, 12);
});

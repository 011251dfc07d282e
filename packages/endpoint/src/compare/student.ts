import { sum } from "@lanegate/core/stats";

// Stored verdicts are recomputed for ever, so this arithmetic is fixed here and not left to a library's version.

/** The chance that Student's t lies within the tangent of `angle`, scaled. It is a finite series for whole degrees. */
function coverage(angle: number, degrees: number): number {
  const isOdd = degrees % 2 === 1;
  let term = isOdd ? Math.cos(angle) : 1;
  let series = 0;
  const square = Math.cos(angle) ** 2;
  for (let power = isOdd ? 1 : 0; power <= degrees - 2; power += 2) {
    series += term;
    term *= (square * (power + 1)) / (power + 2);
  }
  return isOdd ? (2 / Math.PI) * (angle + Math.sin(angle) * series) : Math.sin(angle) * series;
}

/** The value that Student's t exceeds with the chance `tail`. */
export function studentBound(tail: number, degrees: number): number {
  let [low, high] = [0, Math.PI / 2];
  for (let step = 0; step < 50; step++) {
    const middle = (low + high) / 2;
    if (coverage(middle, degrees) < 1 - 2 * tail) low = middle;
    else high = middle;
  }
  return Math.sqrt(degrees) * Math.tan(high);
}

/** The mean of two or more values, and how far the true mean may lie to one side of it, but for the chance `tail`. */
export function meanAndReach(values: readonly number[], tail: number): { mean: number; reach: number } {
  const mean = sum(values) / values.length;
  const variance = sum(values.map((value) => (value - mean) ** 2)) / (values.length - 1);
  return { mean, reach: studentBound(tail, values.length - 1) * Math.sqrt(variance / values.length) };
}

/** Six digits, so that another maths library recomputes the same figure. */
export function rounded(value: number): number {
  return Number(value.toPrecision(6));
}

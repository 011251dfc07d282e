import { argument, checkArguments } from "../arguments.js";

export function sum(values: readonly number[]): number {
  checkArguments("sum", { values: [argument.numbers, values] });
  return values.reduce((total, value) => total + value, 0);
}

export function ascending(values: readonly number[]): number[] {
  if (values.length === 0) throw new RangeError("a statistic of no values is undefined");
  return values.toSorted((a, b) => a - b);
}

/** The value at `share` (0 to 1), interpolated linearly at (n - 1) x share. */
export function quantile(values: readonly number[], share: number): number {
  checkArguments("quantile", { values: [argument.numbers, values], share: [argument.share, share] });
  const sorted = ascending(values);
  const position = (sorted.length - 1) * share;
  const below = sorted[Math.floor(position)] as number;
  const above = sorted[Math.ceil(position)] as number;
  return below + (above - below) * (position - Math.floor(position));
}

export function median(values: readonly number[]): number {
  return quantile(values, 0.5);
}

import { argument, checkArguments } from "../arguments.js";
import { ascending, median } from "./summary.js";

export interface MedianInterval {
  readonly median: number;
  readonly low: number;
  readonly high: number;
  /** The coverage reached: at least what was asked, unless there are too few values (under 6, for 95%). */
  readonly confidence: number;
}

/** The chance of at most `heads` in `tosses` of a fair coin. */
function binomialTail(heads: number, tosses: number): number {
  let logTerm = -tosses * Math.LN2;
  let total = 0;
  for (let count = 0; count <= heads; count++) {
    total += Math.exp(logTerm);
    logTerm += Math.log((tosses - count) / (count + 1));
  }
  // Rounded so that a verdict recomputed with another maths library has the same digits.
  return Number(total.toPrecision(9));
}

/**
 * The median with an interval from order statistics. It assumes no distribution and draws no random numbers, so it
 * can be recomputed exactly.
 */
export function medianInterval(values: readonly number[], confidence = 0.95): MedianInterval {
  checkArguments("medianInterval", { values: [argument.numbers, values], confidence: [argument.share, confidence] });
  const sorted = ascending(values);
  const coverage = (dropped: number): number => 1 - 2 * binomialTail(dropped, sorted.length);
  let dropped = 0;
  while (coverage(dropped + 1) >= confidence) dropped++;
  return {
    median: median(sorted),
    low: sorted[dropped] as number,
    high: sorted[sorted.length - 1 - dropped] as number,
    confidence: coverage(dropped),
  };
}

/** Two-sided p-value of the sign test: how often chance alone gives differences this one-sided. Zeros are left out. */
export function signTest(differences: readonly number[]): number {
  checkArguments("signTest", { differences: [argument.numbers, differences] });
  const above = differences.filter((value) => value > 0).length;
  const below = differences.filter((value) => value < 0).length;
  return Math.min(1, 2 * binomialTail(Math.min(above, below), above + below));
}

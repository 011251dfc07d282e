/** How far past its limit a figure may lie for reasons that are not the candidate's. */
import { sum } from "@lanegate/core/stats";
import type { Pair } from "./finding.js";
import { profiledLaunches } from "./launches.js";

const STANDARD_ERRORS = 3;
const CACHE_LINE_BYTES = 128;
/** Groups on one multiprocessor share its cache, and no card has more multiprocessors than this. */
const MOST_GROUPS = 256;

/** From the control alone, given the figure of each call of its two legs. An erratic candidate earns nothing. */
export function noiseOf(first: readonly number[], second: readonly number[]): number {
  const mean = (values: readonly number[]): number => sum(values) / values.length;
  const deviations = [first, second].flatMap((leg) => {
    const centre = mean(leg);
    return leg.map((value) => value - centre);
  });
  const variance = sum(deviations.map((each) => each ** 2)) / Math.max(1, deviations.length - 2);
  return Math.max(Math.abs(mean(first) - mean(second)), STANDARD_ERRORS * Math.sqrt((2 * variance) / first.length));
}

/** Each group fetches its own copy of small inputs such as weights, so spreading the same work costs a line a group. */
export function spreadingBytes({ control, candidate, card }: Pair): number {
  const [fewer = 0, more = 0] = [control, candidate].map(
    (leg) => sum(profiledLaunches(leg).map(({ groups }) => Math.min(groups ?? 0, MOST_GROUPS))) / card.calls,
  );
  return CACHE_LINE_BYTES * Math.max(0, more - fewer);
}

import type { Measure } from "./figures.js";

/** A kernel may err twice as much as the reference does, or as a single careful rounding would. */
export function limitOf({ kind, own, floor }: Measure): number {
  return kind === "differing" ? floor : 2 * Math.max(own, floor);
}

/** The share of its limit that an error uses: above 1 fails. Where nothing is allowed, each element counts 2. */
export function shareOfLimit(measure: Measure, of: "error" | "zeros" | "constant" = "error"): number {
  return measure[of] / (limitOf(measure) || 0.5);
}

import type { LaneContext } from "../../arms/backend.js";
import type { PinnedCode } from "../../torch/pin.js";

/** Hashes a problem's files, and runs none of them. */
export interface ProblemReader {
  claims(problem: string): boolean;
  /** Its `load` is what `python/lanegate_torch/problem/load.py` is given, less `kind`, `name` and `sizes`. */
  prepare(problem: string, context: LaneContext): Promise<PinnedCode>;
}

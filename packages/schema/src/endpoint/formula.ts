import { z } from "zod";

/**
 * How a decode rate was computed. `99-intervals` is 99 / (t100 - t1). `100-events` is 100 over the same span, which
 * reads high. `official` is the LocalMaxxing client's (N - 1) / (last chunk - first chunk).
 */
export const rateFormulaSchema = z.enum(["99-intervals", "100-events", "official"]);
export type RateFormula = z.infer<typeof rateFormulaSchema>;

/** Each formula in words, for reports and notes. */
export const RATE_FORMULAS: Readonly<Record<RateFormula, string>> = {
  "99-intervals": "99 intervals / (time of token 100 - time of token 1)",
  "100-events": "100 tokens / (time of token 100 - time of token 1)",
  official: "(output tokens - 1) / (time of last chunk - time of first chunk)",
};

/** A rate under another formula, or `null` if the two measure different spans. */
export function convertRate(tokensPerSecond: number, from: RateFormula, to: RateFormula): number | null {
  if (from === to) return tokensPerSecond;
  if (from === "official" || to === "official") return null;
  return from === "100-events" ? tokensPerSecond * 0.99 : tokensPerSecond / 0.99;
}

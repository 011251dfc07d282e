import { z } from "zod";
import { rateFormulaSchema } from "../endpoint/formula.js";
import { commitSchema } from "../primitives.js";

const RECORD_KEYS = ["localmaxxing_id", "tokens_per_second", "formula"];

/** The standing record. A rate means nothing without its formula, so that is required. */
export const baselineSchema = z.strictObject({
  record_id: z.string().min(1).optional().describe("Its id on LocalMaxxing."),
  tokens_per_second: z.number().positive().describe("Its rate, as published."),
  formula: rateFormulaSchema.describe("How that rate was computed. It is converted before any comparison."),
  commits: z
    .record(
      z.string().refine((name) => !RECORD_KEYS.includes(name), "expected the name of a source tree"),
      commitSchema,
    )
    .optional()
    .describe("The commit of each source tree that set it, by name."),
});

/** What `python/lanegate_torch/accuracy` measures. It holds no verdict: `judge.ts` works that out. */
import { z } from "zod";

export const accuracyRuleSchema = z.enum(["rounding", "exact", "allclose"]);

const amount = z.number().nonnegative();
const count = z.int().nonnegative();
/** Text for what JSON cannot hold: `nan`, `inf`, `-inf` and very large integers. */
const value = z.union([z.number(), z.string()]);

/** One summary of the elements' errors: for the kernel, for the reference itself, and for two useless answers. */
const measureSchema = z.strictObject({
  kind: z.enum(["rms", "largest", "flips", "differing"]),
  error: amount,
  own: amount,
  floor: amount,
  zeros: amount,
  constant: amount,
});
export type Measure = z.infer<typeof measureSchema>;

const outputAccuracySchema = z.strictObject({
  name: z.string(),
  rule: accuracyRuleSchema,
  kind: z.enum(["float", "quantised", "choice", "integer", "bits", "tolerance"]),
  elements: count,
  judged: count,
  /** Elements that hang on a close call, such as a near tie in a top-k. */
  unsettled: count,
  /** Elements whose bits are not the reference's. */
  differing: count,
  measures: z.array(measureSchema).min(1),
  worst: z
    .strictObject({ index: z.array(count), got: value, truth: value, reference: value, scale: amount.nullable() })
    .nullable(),
});
export type OutputAccuracy = z.infer<typeof outputAccuracySchema>;

export const familyAccuracySchema = z.strictObject({
  family: z.string(),
  /** Why the reference has no answer for these inputs. */
  skipped: z.string().optional(),
  /** Why the kernel's answer cannot be compared. */
  mismatch: z.string().optional(),
  outputs: z.array(outputAccuracySchema),
});
export type FamilyAccuracy = z.infer<typeof familyAccuracySchema>;

export const caseAccuracySchema = z.strictObject({
  /** What the true result was computed in; null where no output needs one. */
  truth: z.enum(["float64", "float32", "reference"]).nullable(),
  /** The reference draws random numbers. */
  random: z.boolean(),
  switches: z.record(z.string(), z.boolean()),
  /** The inputs as given come first. */
  families: z.array(familyAccuracySchema),
});
export type CaseAccuracy = z.infer<typeof caseAccuracySchema>;

import { jsonValueSchema } from "@lanegate/core";
import { z } from "zod";
import { countSchema } from "../primitives.js";

export const accuracyRuleSchema = z.enum(["rounding", "exact", "allclose"]);

const toleranceSchema = z.number().nonnegative().optional();

/** Keys that a problem adds to the `kernel:` section. */
export const problemSectionKeys = {
  problem: z
    .string()
    .min(1)
    .optional()
    .describe(
      "A Python file with `cases`, `inputs` and `reference`, a KernelBench problem, or a .json definition. The reference is the control by default",
    ),
  workloads: z
    .string()
    .min(1)
    .optional()
    .describe(
      "The .jsonl file with the cases of a FlashInfer-Bench or SOL-ExecBench definition; by default the one beside it",
    ),
  sizes: z
    .record(z.string().min(1), jsonValueSchema)
    .optional()
    .describe("Overrides these sizes in every case of the problem. A list of values gives a case for each"),
  accuracy: z
    .union([accuracyRuleSchema, z.record(z.string().min(1), accuracyRuleSchema)], {
      error: "expected rounding, exact or allclose, or one of them for each output",
    })
    .optional()
    .describe("How near the reference an output must be; rounding by default. In a map, `*` is every other output"),
  tolerance: z
    .strictObject({ rtol: toleranceSchema, atol: toleranceSchema })
    .optional()
    .describe("Of allclose; by default 1e-4 for float32, and else 1e-2"),
  seed: countSchema.optional().describe("Changes every random value of the problem's inputs"),
};

/** What the problem's own format, such as KernelBench, says of a candidate. No verdict depends on it. */
export const formatVerdictSchema = z.strictObject({
  name: z.string(),
  passed: z.boolean(),
  detail: z.string(),
  max_absolute_error: z.number(),
  max_relative_error: z.number(),
});

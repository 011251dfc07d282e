import { jsonValueSchema } from "@lanegate/core";
import { z } from "zod";
import { sha256Schema } from "../primitives.js";

/** What an arm's buffers held after one call, or after one timed arm of a block. */
const lookSchema = z.strictObject({
  elapsed_ms: z.number().nonnegative(),
  /** Of the outputs' raw bits. */
  bits_sha256: sha256Schema,
  /** Of the outputs with every NaN made the same. */
  values_sha256: sha256Schema,
  /** `null` after an arm's first timed turn: inputs and guard bands are looked at once the block is over. */
  inputs_sha256: sha256Schema.nullable(),
  changed_inputs: z.array(z.string()),
  /** Such as `after out`. */
  damaged_guards: z.array(z.string()),
});
export type KernelLook = z.infer<typeof lookSchema>;

/** Each arm twice on the same inputs, in the order A-B-B-A: one epoch, or one timed block. */
export const trialSchema = z.strictObject({
  /** Of the inputs as they were sent. In a block, of the sets that are inspected because they are replaced next. */
  inputs_sha256: sha256Schema,
  /** The oracle's `values_sha256`. */
  oracle_sha256: sha256Schema.nullable(),
  /** The greatest distance from the control's values, where a tolerance is declared. */
  max_ulp: z.number().nonnegative().nullable(),
  /** For a problem: each arm's errors in its worst call, as the accuracy rule measures them. */
  accuracy: z.strictObject({ control: jsonValueSchema.optional(), candidate: jsonValueSchema }).optional(),
  /** Empty where the candidate is checked against the oracle alone. */
  control: z.array(lookSchema),
  candidate: z.array(lookSchema).min(1),
});
export type KernelTrial = z.infer<typeof trialSchema>;

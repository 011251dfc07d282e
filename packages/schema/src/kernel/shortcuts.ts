/** What is done beside the epochs and the timed blocks, so that no shortcut passes for a faster kernel. */
import { z } from "zod";
import { countSchema } from "../primitives.js";
import { trialSchema } from "./trial.js";

const turnsSchema = z.strictObject({
  /** Those of one turn. */
  calls: z.int().positive(),
  blocks: z.array(z.strictObject({ control_ms: z.number().nonnegative(), candidate_ms: z.number().nonnegative() })),
});

/** Blocks on values that neither arm has seen. An arm's first look meets them, and its second meets them again. */
export const freshSchema = z.strictObject({
  /** Drawn when the blocks begin. */
  seed: countSchema,
  /** The timed calls of a look, each on inputs of its own. */
  calls: z.int().positive(),
  blocks: z.array(trialSchema),
  /** Turns on an emptied cache. */
  cold: turnsSchema.optional(),
  /** Turns in which every call has the same buffers. */
  hot: turnsSchema.optional(),
});

/** A key is missing if that was not tried. */
export const probesSchema = z.strictObject({
  /** Whether each arm's threads came to rest after a call. */
  rested: z.strictObject({ control: z.boolean().optional(), candidate: z.boolean() }).optional(),
  /** A call with other values for the weights. */
  weights: trialSchema.optional(),
  /** The candidate ran with unreadable memory before its tensors, and after them. */
  fenced: z.literal(true).optional(),
  /** Calls with the inputs' rows apart, and with their last two axes swapped in memory. */
  layouts: z
    .array(
      z.strictObject({
        layout: z.enum(["sliced", "transposed"]),
        trial: trialSchema,
        /** What the candidate raised. */
        refusal: z.string().nullable(),
      }),
    )
    .optional(),
});

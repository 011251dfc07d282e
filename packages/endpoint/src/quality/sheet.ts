import { countSchema } from "@lanegate/schema";
import { z } from "zod";

const qualityPromptSchema = z.strictObject({
  id: z.string(),
  prompt: z.string(),
  /** A right answer holds one of these. */
  expect: z.array(z.string()).nullable(),
});
export type QualityPrompt = z.infer<typeof qualityPromptSchema>;

/** What is asked of a server to learn its quality. */
export const qualityTestSchema = z.strictObject({
  prompts: z.array(qualityPromptSchema).min(1),
  /** How many tokens of each answer are compared. */
  tokens: z.int().positive(),
  /** `null` leaves it to the first server's context. */
  depth: countSchema.nullable(),
});
export type QualityTest = z.infer<typeof qualityTestSchema>;

const topSchema = z
  .array(z.strictObject({ id: z.int().nullable(), text: z.string().nullable(), logprob: z.number() }))
  .min(1);
export type TopTokens = z.infer<typeof topSchema>;

const entrySchema = qualityPromptSchema.extend({
  /** Whether the prompt follows the sheet's long document. */
  deep: z.boolean(),
  /** What the server wrote when left to itself. `null` if the prompt does not fit in its context. */
  answer: z.string().nullable(),
  /** Its likeliest tokens at each step along the reference's own likeliest. */
  steps: z.array(topSchema),
});
export type SheetEntry = z.infer<typeof entrySchema>;

/** One server's answers. The first server's sheet is the reference, from which any other can be examined. */
export const qualitySheetSchema = z.strictObject({
  tokens: z.int().positive(),
  depth: countSchema,
  document: z.string(),
  entries: z.array(entrySchema),
});
export type QualitySheet = z.infer<typeof qualitySheetSchema>;

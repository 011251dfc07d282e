import { z } from "zod";

export const corpusRecipeSchema = z.enum(["hardened", "laguna-m8-v1"]);
export type CorpusRecipe = z.infer<typeof corpusRecipeSchema>;

/** The 16-bit type of rows, of the shared expert's values and of outputs. Weights are always FP32. */
export const rowDtypeSchema = z.enum(["bf16", "fp16"]);
export type RowDtype = z.infer<typeof rowDtypeSchema>;

export const moeOpSchema = z.enum(["gather", "gather-finalize"]);
export type MoeOp = z.infer<typeof moeOpSchema>;

/** Whether the gather rounds each product before adding it, or adds it with one rounding, as vLLM's kernel does. */
export const gatherArithmeticSchema = z.enum(["unfused", "fused"]);
export type GatherArithmetic = z.infer<typeof gatherArithmeticSchema>;

/** All that decides a corpus's bytes, so that it can be generated again anywhere. */
export const corpusSpecSchema = z.strictObject({
  recipe: corpusRecipeSchema,
  tokens: z.int().min(1),
  topk: z.int().min(1).max(64),
  hidden: z.int().min(1),
  dtype: rowDtypeSchema,
  epochs: z.int().min(2, "expected 2 or more: one before timing and one after"),
  seed: z.int().nonnegative(),
  scale: z
    .number()
    .min(1 / 64)
    .max(64),
});
export type CorpusSpec = z.infer<typeof corpusSpecSchema>;

const hashes = z.object({ sha256: z.string(), epoch_sha256: z.array(z.string()) });

/** The part of `manifest.json` that every recipe writes. The audit compares the rest with the recipe. */
export const corpusManifestSchema = z.looseObject({ format: z.string(), tensors: z.record(z.string(), hashes) });
export type CorpusManifest = z.infer<typeof corpusManifestSchema>;

import { z } from "zod";
import { countSchema } from "../primitives.js";
import { tensorDtypeSchema } from "../torch/tensors.js";

/** One argument of an operation: little-endian, and dense and row-major unless it has `strides`. */
export const tensorSpecSchema = z.strictObject({
  name: z.string().min(1),
  dtype: tensorDtypeSchema,
  shape: z.array(countSchema),
  role: z.enum(["input", "output"]),
  /** In elements. */
  strides: z.array(countSchema).optional(),
  /** PyTorch's name for a type that `dtype` cannot name. `dtype` is then an integer of its width. */
  torch_dtype: z.string().optional(),
  /** An input that has the same values in every call. */
  constant: z.boolean().optional(),
});
export type TensorSpec = z.infer<typeof tensorSpecSchema>;

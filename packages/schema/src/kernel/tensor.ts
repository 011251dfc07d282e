import { z } from "zod";
import { countSchema } from "../primitives.js";
import { tensorDtypeSchema } from "../torch/tensors.js";

/** One argument of an operation: dense, row-major and little-endian. */
export const tensorSpecSchema = z.strictObject({
  name: z.string().min(1),
  dtype: tensorDtypeSchema,
  shape: z.array(countSchema),
  role: z.enum(["input", "output"]),
});
export type TensorSpec = z.infer<typeof tensorSpecSchema>;

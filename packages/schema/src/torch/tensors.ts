import { z } from "zod";

export const tensorDtypeSchema = z.enum([
  "bfloat16",
  "float16",
  "float32",
  "float64",
  "float8_e4m3fn",
  "float8_e5m2",
  "int8",
  "uint8",
  "int16",
  "int32",
  "int64",
  "bool",
]);
export type TensorDtype = z.infer<typeof tensorDtypeSchema>;

const nameSchema = z.string().regex(/^[A-Za-z_]\w*$/, "expected a name as in Python: letters, digits and underscores");
const shapeSchema = z.array(z.int().positive()).max(8);
const pathSchema = z.string().min(1);

const seededSchema = z.strictObject({
  shape: shapeSchema,
  dtype: tensorDtypeSchema,
  range: z
    .tuple([z.number(), z.number()])
    .refine(([low, high]) => low <= high, "expected [lowest, highest]")
    .optional()
    .describe("The lowest and highest value, both included: for indices, or an op with a narrow domain"),
  finite: z.boolean().optional().describe("Leave out infinities and NaNs"),
});

const capturedSchema = z.strictObject({
  file: z
    .union([pathSchema, z.array(pathSchema).min(1)])
    .describe("A safetensors file, a folder of them or a list. Epochs take the files in turn"),
  key: z.string().min(1).optional().describe("The tensor's name in the file. By default the input's name"),
});

const outputSchema = z.union([
  z.strictObject({ like: nameSchema.describe("The input whose shape and dtype it has") }),
  z.strictObject({ shape: shapeSchema, dtype: tensorDtypeSchema }),
]);

const someOf = <Value extends z.ZodType>(value: Value) =>
  z.record(nameSchema, value).refine((tensors) => Object.keys(tensors).length > 0, "expected at least one tensor");

/** Any operation, given by its tensors. The control is the reference. */
export const tensorWorkloadSchema = z.strictObject({
  inputs: someOf(z.union([seededSchema, capturedSchema])).describe("By name, in the order of the arguments"),
  outputs: someOf(outputSchema).optional().describe("By name, in order. By default `out`, like the first input"),
  seed: z.int().min(0).max(0xffffffff).optional().describe("Of the generated values; 0 by default"),
  tolerance_ulp: z
    .int()
    .nonnegative()
    .optional()
    .describe("How many representable values an output may be from the control's. Above 0 the result is not exact"),
});
export type TensorWorkloadSpec = z.infer<typeof tensorWorkloadSchema>;

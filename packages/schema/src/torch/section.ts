import { jsonValueSchema } from "@lanegate/core";
import { z } from "zod";
import { tensorDtypeSchema } from "./tensors.js";

const nameSchema = z.string().regex(/^[A-Za-z_]\w*$/, "expected a name as in Python: letters, digits and underscores");
const pathSchema = z.string().min(1);
const form = { shape: z.array(z.int().positive()).max(8), dtype: tensorDtypeSchema };
const inPlace = z.boolean().optional().describe("The operation overwrites this input, which is then an output too");
const constant = z.boolean().optional().describe("A weight that never changes, so that an arm may pack it once");

const seededSchema = z.strictObject({
  ...form,
  range: z
    .tuple([z.number(), z.number()])
    .refine(([low, high]) => low <= high, "expected [lowest, highest]")
    .optional()
    .describe("The lowest and highest value, both included: for indices, or an op with a narrow domain"),
  finite: z.boolean().optional().describe("Leave out infinities and NaNs"),
  in_place: inPlace,
  constant,
});
export type SeededTensor = z.infer<typeof seededSchema>;

const capturedSchema = z.strictObject({
  file: z
    .union([pathSchema, z.array(pathSchema).min(1)])
    .describe("A safetensors file, a folder of them or a list. Epochs take the files in turn"),
  key: z.string().min(1).optional().describe("The tensor's name in the file; by default the input's name"),
  in_place: inPlace,
  constant,
});
export type CapturedTensor = z.infer<typeof capturedSchema>;

const outputSchema = z.union([
  z.strictObject({ like: nameSchema.describe("The input whose shape and dtype it has") }),
  z.strictObject(form),
]);

const tensorsSchema = z.strictObject({
  inputs: z
    .record(nameSchema, z.union([seededSchema, capturedSchema], { error: "expected { shape, dtype } or { file }" }))
    .refine((inputs) => Object.keys(inputs).length > 0, "expected at least one tensor")
    .describe("By name, in the order of the arguments"),
  outputs: z
    .record(nameSchema, outputSchema)
    .optional()
    .describe("By name, in order. By default `out`, like the first input, or none if an input is in_place"),
  epochs: z.int().min(2).max(100_000).optional().describe("Sets of inputs; 72 by default, or one for each file"),
  seed: z.int().nonnegative().optional().describe("Changes every generated value"),
  tolerance_ulp: z
    .int()
    .nonnegative()
    .optional()
    .describe("How many representable values an output may be from the control's. Above 0 the result is not exact"),
});

/** Keys that PyTorch adds to the `kernel:` section. */
export const torchSectionKeys = {
  torch: z
    .strictObject({
      python: pathSchema.optional().describe("The interpreter with your PyTorch; else $LANEGATE_PYTHON, else python3"),
      device: z
        .enum(["xpu", "cuda", "cpu"])
        .optional()
        .describe("Where the tensors live; by default the first of xpu, cuda and cpu that PyTorch finds"),
    })
    .optional()
    .describe("How PyTorch arms are run"),
  tensors: tensorsSchema.optional().describe("An operation other than the gather. The control is its reference"),
};

const argumentSchema = z.union([
  z.string().min(1).describe("The name of a tensor, or of one of the gather's sizes"),
  z.number(),
  z.boolean(),
  z.null(),
  z.array(z.number()),
  z.strictObject({ value: jsonValueSchema.describe("Passed as it is: the way to pass text") }),
]);
export type TorchArgument = z.infer<typeof argumentSchema>;

/** Keys that PyTorch adds to an arm. */
export const torchArmKeys = {
  args: z
    .array(argumentSchema)
    .optional()
    .describe("PyTorch: positional arguments, such as [out, rows, weights, route_map, 256]; else from the signature"),
  kwargs: z.record(nameSchema, argumentSchema).optional().describe("PyTorch: keyword arguments"),
  compile: z.boolean().optional().describe("PyTorch: wrap the function in torch.compile"),
  sources: z
    .array(pathSchema)
    .optional()
    .describe("PyTorch: other files, or folders of code, that the arm uses, to be hashed"),
};

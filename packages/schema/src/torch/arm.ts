import { z } from "zod";
import { jsonValueSchema } from "../gate.js";

const argumentSchema = z.union([
  z.string().min(1).describe("The name of a tensor or of one of the operation's sizes"),
  z.number(),
  z.boolean(),
  z.null(),
  z.array(z.number()),
  z.strictObject({ value: jsonValueSchema.describe("Passed as it is: the way to pass text") }),
]);

const call = {
  args: z
    .array(argumentSchema)
    .optional()
    .describe("The positional arguments, such as [out, rows, weights, route_map, 256]. By default from the signature"),
  kwargs: z.record(z.string(), argumentSchema).optional().describe("Keyword arguments"),
  sources: z
    .array(z.string().min(1))
    .optional()
    .describe("Other files that the arm reads or loads, to be hashed into the packet"),
};

/** An arm of the `torch` backend in its long form. The short one is a string, such as `kernels.py:gather`. */
export const torchArmSchema = z.union([
  z.strictObject({
    function: z.string().min(1).describe("`file.py:function`, or `package.module:function`"),
    compile: z.boolean().optional().describe("Wrap the function in torch.compile"),
    ...call,
  }),
  z.strictObject({
    op: z.string().min(1).describe("A registered op, such as `_moe_C.moe_gather`"),
    library: z.string().min(1).optional().describe("The shared library that registers it; none for PyTorch's own ops"),
    ...call,
  }),
]);
export type TorchArm = z.infer<typeof torchArmSchema>;

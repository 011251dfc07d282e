import { messageOf, splitWords } from "@lanegate/core";
import { z } from "zod";
import { environmentSchema } from "../primitives.js";
import { torchArmKeys } from "../torch/section.js";

export const kernelBackendSchema = z.enum(["cpu", "cuda", "opencl", "torch"], {
  error: ({ input }) =>
    /^(?:xpu|sycl)$/i.test(String(input))
      ? "Intel Arc takes `opencl`, or `torch` with `torch.device: xpu`; a SYCL file needs no backend"
      : undefined,
});
export type KernelBackendName = z.infer<typeof kernelBackendSchema>;

export const routeMapsSchema = z.enum(["any", "canonical"]);
export type RouteMaps = z.infer<typeof routeMapsSchema>;

/** A command line as a list, or as one string that is split as a shell would, with nothing expanded. */
export const wordsSchema = z.union([
  z.array(z.union([z.string(), z.number()]).transform(String)),
  z.string().transform((text, context) => {
    try {
      return splitWords(text);
    } catch (error) {
      context.addIssue(messageOf(error));
      return z.NEVER;
    }
  }),
]);

export const defineNameSchema = z.string().regex(/^[A-Za-z_]\w*$/, "expected a name such as BLOCK_SIZE");
export const defineValueSchema = z.union([z.number(), z.string(), z.boolean()]);

const extentSchema = z.union([z.int().positive(), z.string().min(1)]);
const extentsSchema = z.union([z.array(extentSchema).min(1).max(3), extentSchema.transform((extent) => [extent])]);

const kernelNameSchema = z
  .string()
  .min(1)
  .describe(
    "A built-in kernel's name, `file.cu:function(arguments)` in any C-like language, `module:function`, or `library.so:namespace::op`",
  );

const armSchema = z.strictObject({
  kernel: kernelNameSchema,
  backend: kernelBackendSchema.optional().describe("This arm's backend, where its file does not tell"),
  entry: defineNameSchema.optional().describe("The function in a source file; moe_gather or moe_gather_finalize"),
  defines: z.record(defineNameSchema, defineValueSchema).optional().describe("Macros, or a kernel's parameters"),
  flags: wordsSchema.optional().describe("Compiler flags, placed after the default ones"),
  launch: z
    .strictObject({
      grid: extentsSchema
        .optional()
        .describe("Groups in x, y and z, such as [tokens, ceil(hidden / BLOCK)]; tokens by default"),
      block: extentsSchema.optional().describe("Items of one group in x, y and z; 256 by default"),
      shared_bytes: z
        .union([z.int().nonnegative(), z.string().min(1)])
        .optional()
        .describe("CUDA's dynamic shared memory"),
    })
    .optional()
    .describe(
      "The geometry of a .cu or .cl kernel. Formulas may use the sizes and the defines; only the gather has defaults",
    ),
  route_maps: routeMapsSchema
    .optional()
    .describe("`canonical` if the kernel takes only the map 0, 1, 2, ...; the record then says so"),
  env: environmentSchema.optional().describe("Environment variables of this arm's process"),
  ...torchArmKeys,
});
export type KernelArm = z.infer<typeof armSchema>;

export const kernelArmSchema = z.union([kernelNameSchema.transform((kernel): KernelArm => ({ kernel })), armSchema], {
  error: "expected a kernel's name or file, or a map with the key `kernel`",
});

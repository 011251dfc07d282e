/** The files of FlashInfer-Bench, and of SOL-ExecBench, which is a dialect of it. Keys that we do not read may stay. */
import { z } from "zod";

const name = z.string().min(1);

const axisSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("const"), value: z.int().nonnegative() }),
  z.object({ type: z.literal("var") }),
  z.object({ type: z.literal("expr"), expression: name }),
]);

const tensorsSchema = z.record(
  z.string().regex(/^[A-Za-z_]\w*$/, "expected a Python name"),
  z.object({ shape: z.array(z.union([name, z.int().nonnegative()])).nullable(), dtype: name }),
);

export const definitionSchema = z
  .object({
    name,
    op_type: z.string().nullish(),
    axes: z.record(name, axisSchema),
    inputs: tensorsSchema,
    outputs: tensorsSchema,
    reference: name,
    constraints: z.array(z.string()).nullish(),
    custom_inputs_entrypoint: z.string().nullish(),
  })
  .superRefine((definition, context) => {
    if (definition.op_type === "sampling") {
      const message =
        "sampling is judged by its distribution, which Lanegate cannot do. In a problem file, make the random draws an input";
      context.addIssue({ code: "custom", path: ["op_type"], message });
    }
    for (const [input, { shape }] of Object.entries(definition.inputs)) {
      const unknown = shape?.find((axis) => !/^\d+$/.test(String(axis)) && !Object.hasOwn(definition.axes, axis));
      if (unknown === undefined) continue;
      context.addIssue({
        code: "custom",
        path: ["inputs", input, "shape"],
        message: `there is no axis \`${unknown}\``,
      });
    }
  });
export type Definition = z.infer<typeof definitionSchema>;

const inputSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("random") }),
  z.object({ type: z.literal("custom") }),
  z.object({ type: z.literal("scalar"), value: z.union([z.number(), z.boolean()]) }),
  z.object({ type: z.literal("safetensors"), path: name, tensor_key: name }),
]);

export const toleranceSchema = z.object({
  max_atol: z.number().nonnegative().default(1e-2),
  max_rtol: z.number().nonnegative().default(1e-2),
  required_matched_ratio: z.number().min(0).max(1).default(0.99),
  max_error_cap: z.number().nullable().default(null),
  allow_negative_inf: z.boolean().default(false),
});

/** A whole line in SOL-ExecBench. */
export const workloadSchema = z.object({
  uuid: name,
  axes: z.record(name, z.int().nonnegative()),
  inputs: z.record(name, inputSchema),
  tolerance: toleranceSchema.nullish(),
});
export type FormatWorkload = z.infer<typeof workloadSchema>;

/** A line in FlashInfer-Bench. */
export const traceLineSchema = z.object({ definition: name, workload: workloadSchema });

const flags = z.array(z.string());

export const solutionSchema = z.object({
  name,
  definition: name,
  spec: z.object({
    /** SOL-ExecBench has this list, and FlashInfer-Bench one `language`. */
    languages: flags.optional(),
    entry_point: z.string().regex(/^.+::\w+$/, "expected FILE::FUNCTION, such as kernel.py::run"),
    destination_passing_style: z.boolean().default(true),
    binding: z.enum(["torch", "tvm-ffi"]).nullish(),
    compile_options: z.object({ cflags: flags, cuda_cflags: flags, ld_flags: flags }).partial().nullish(),
  }),
  sources: z
    .array(
      z.object({
        path: name.refine((path) => !/^[/\\]|(^|[/\\])\.\.([/\\]|$)/.test(path), "must stay inside the solution"),
        content: z.string().nullish(),
      }),
    )
    .min(1),
});

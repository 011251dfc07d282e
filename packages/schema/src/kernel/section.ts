import { KEEP_SECRET_OUT, spellsNoSecret } from "@lanegate/core";
import { z } from "zod";
import { corpusRecipeSchema, gatherArithmeticSchema, moeOpSchema, rowDtypeSchema } from "../corpus/spec.js";
import { countSchema, parseDurationMs, sizeBytesSchema, timeoutMsSchema } from "../primitives.js";
import { torchSectionKeys } from "../torch/section.js";
import { defineNameSchema, defineValueSchema, kernelArmSchema, kernelBackendSchema, wordsSchema } from "./arm.js";
import { problemSectionKeys } from "./problem.js";

export const launchModeSchema = z.enum(["graph", "eager"]);
export type LaunchMode = z.infer<typeof launchModeSchema>;

const SAVING_HINT = "expected a time a cycle, such as 0.08ms, or a share of the control's time, such as 2%";

const savingSchema = z.string({ error: SAVING_HINT }).transform((text, context) => {
  const percent = Number(/^\s*(\d+(?:\.\d*)?|\.\d+)\s*%\s*$/.exec(text)?.[1]);
  if (percent < 100) return { unit: "percent" as const, value: percent };
  const ms = parseDurationMs(text);
  if (ms !== null) return { unit: "ms" as const, value: ms };
  context.addIssue({ code: "custom", message: SAVING_HINT });
  return z.NEVER;
});

const positive = z.int().positive();

const corpusSchema = z.strictObject({
  recipe: corpusRecipeSchema.optional().describe("How the inputs are made; hardened by default"),
  dir: z.string().min(1).optional().describe("A corpus made by `lanegate fixtures generate`, instead of a recipe"),
  tokens: positive.optional().describe("Tokens of one call; 8 by default"),
  topk: positive.optional().describe("Rows gathered for a token; 10 by default"),
  hidden: positive.optional().describe("Columns of a row; 3072 by default"),
  epochs: positive.optional().describe("Sets of inputs; 288 at Laguna's shape, and fewer at larger ones"),
  seed: countSchema.optional().describe("Changes every random value"),
  dtype: rowDtypeSchema.optional().describe("The type of rows and outputs; bf16 by default"),
});

const timingSchema = z.strictObject({
  blocks: positive.max(10_000).optional().describe("A-B-B-A blocks; 31 by default"),
  cycles: positive.optional().describe("Cycles of one timed arm; 64 in the lab profile, 8 in quick"),
  calls: positive.max(4096).optional().describe("Calls of one cycle; 47 by default"),
  warmup_cycles: countSchema.optional().describe("Untimed cycles of each arm before the first block; 20 by default"),
  mode: launchModeSchema.optional().describe("Graph replay (the default where the device has it) or eager launches"),
});

export const kernelSectionSchema = z
  .strictObject({
    backend: kernelBackendSchema.optional().describe("Where the arms run; by default what their files tell, or cpu"),
    op: moeOpSchema.optional().describe("The operation; gather by default"),
    arithmetic: gatherArithmeticSchema
      .optional()
      .describe("`fused` if the gather adds each product with one rounding, as vLLM's does; unfused by default"),
    scale: z.number().optional().describe("What gather-finalize multiplies the gathered sum by; 2.5 by default"),
    control: kernelArmSchema.prefault("control").describe("The incumbent"),
    candidate: kernelArmSchema.describe("The kernel that is to be proved"),
    corpus: z
      .union([corpusRecipeSchema.transform((recipe): z.infer<typeof corpusSchema> => ({ recipe })), corpusSchema], {
        error: "expected hardened, laguna-m8-v1, or a map such as { tokens: 16, hidden: 4096 }",
      })
      .optional()
      .describe("The gather's inputs"),
    reference: z
      .enum(["oracle", "control"])
      .optional()
      .describe("`control` if the incumbent's bits are the truth even where they differ from the host oracle's"),
    nan: z
      .enum(["bits", "class"])
      .optional()
      .describe("Between the arms, NaNs must have equal bits (the default), or any NaN equals any NaN"),
    timing: timingSchema.optional().describe("The size and launch mode of the timed blocks"),
    strided: z
      .boolean()
      .optional()
      .describe("The candidate must be right on sliced and transposed inputs too; by default that is only a warning"),
    padded: z
      .boolean()
      .optional()
      .describe("Callers leave readable memory around each tensor, so reads there are allowed"),
    min_wins: positive.optional().describe("Blocks that the candidate must win; 28 of 31 by default"),
    min_saving: savingSchema
      .optional()
      .describe("The least median saving: a time a cycle or a percentage; 0.08ms for Laguna's shape, else 2%"),
    tune: z
      .record(defineNameSchema, z.array(defineValueSchema).min(1))
      .optional()
      .describe("Values of the candidate's defines for `lanegate kernel tune` to try; a campaign ignores it"),
    threads: positive.max(1024).optional().describe("The most threads that a built-in CPU kernel or PyTorch may use"),
    launcher: wordsSchema
      .refine(spellsNoSecret, KEEP_SECRET_OUT)
      .optional()
      .describe("A prefix for every worker's command, such as [srun, --unbuffered]"),
    timeout: timeoutMsSchema
      .optional()
      .describe(
        "How long a worker may take over one request before it counts as hung; 60s, 20s in quick, 5min with PyTorch",
      ),
    memory_limit: sizeBytesSchema
      .refine((bytes) => bytes > 0, "expected a size above 0")
      .optional()
      .describe("The host memory that an arm may use beyond its buffers; by default half of what is free"),
    ...torchSectionKeys,
    ...problemSectionKeys,
  })
  .superRefine(({ timing, min_wins }, context) => {
    const blocks = timing?.blocks ?? 31;
    if (min_wins !== undefined && min_wins > blocks) {
      context.addIssue({ code: "custom", path: ["min_wins"], message: `there are only ${blocks} blocks to win` });
    }
  });
export type KernelSection = z.infer<typeof kernelSectionSchema>;

import { jsonValueSchema, versionSchema } from "@lanegate/core";
import { z } from "zod";
import { corpusAuditSchema } from "../corpus/audit.js";
import { gatherArithmeticSchema, moeOpSchema, rowDtypeSchema } from "../corpus/spec.js";
import { countSchema, sha256Schema } from "../primitives.js";
import { kernelBackendSchema, routeMapsSchema } from "./arm.js";
import { kernelDeviceSchema } from "./device.js";
import { accuracyRuleSchema } from "./problem.js";
import { launchModeSchema } from "./section.js";
import { tensorSpecSchema } from "./tensor.js";

const positive = z.int().positive();
const factsSchema = z.record(z.string(), jsonValueSchema);

export const armRoleSchema = z.enum(["control", "candidate"]);
export type ArmRole = z.infer<typeof armRoleSchema>;

/** The gather that both arms compute. */
export const gatherOperationSchema = z.strictObject({
  op: moeOpSchema,
  dtype: rowDtypeSchema,
  tokens: positive,
  topk: positive,
  hidden: positive,
  scale: z.number(),
  /** `unfused` if left out. */
  arithmetic: gatherArithmeticSchema.optional(),
});
export type GatherOperation = z.infer<typeof gatherOperationSchema>;

const plannedArmSchema = z.strictObject({
  name: z.string(),
  backend: kernelBackendSchema,
  /** What the ledger knows it by. */
  sha256: sha256Schema,
  route_maps: routeMapsSchema,
});

/** One arm as it was built for one card. */
const armBuildSchema = z.strictObject({
  device: kernelDeviceSchema,
  identity: factsSchema,
  /** What its worker must report having loaded. */
  hashes: z.record(z.string(), sha256Schema),
  load: jsonValueSchema,
  /** The code that is sent to its worker, if any. It is kept in a file of this name. */
  code_sha256: sha256Schema.nullable(),
  /** Those that one call declares. */
  launches: z.array(z.strictObject({ groups: positive, items: positive })).nullable(),
  compiler_log: z.string(),
  /** Since version 2, and only where there are any: what looks like a slip in the arm's keys. */
  warnings: z.array(z.string()).optional(),
});
export type ArmBuild = z.infer<typeof armBuildSchema>;

const workloadSchema = z.strictObject({
  identity: factsSchema,
  tensors: z.array(tensorSpecSchema),
  pre_timing_epochs: positive,
  post_timing_epochs: countSchema,
  /** The maps that both arms are given. */
  route_maps: routeMapsSchema,
});

const timingSchema = z.strictObject({
  blocks: positive,
  cycles: positive,
  calls: positive,
  /** The calls of a cycle take this many sets of buffers in turn. */
  input_sets: positive,
  warmup_cycles: countSchema,
  mode: launchModeSchema,
  min_wins: positive,
  min_saving: z.strictObject({ unit: z.enum(["ms", "percent"]), value: z.number().nonnegative() }),
});

const amountSchema = z.number().nonnegative().nullable();

const caseSchema = z.strictObject({
  /** Its place among the problem's cases. */
  index: countSchema,
  name: z.string(),
  sizes: factsSchema,
  weight: z.number().positive(),
  /** The sizes, and the inputs that are no tensors, as Python text. */
  values: z.record(z.string(), z.string()),
  /** The names of all inputs, in the problem's order. */
  order: z.array(z.string()),
  constants: z.array(z.string()),
  /** For each output. */
  accuracy: z.record(z.string(), accuracyRuleSchema),
  /** Of one call: the bytes that the problem declares, those that its reference touches, and its flops. */
  work: z.strictObject({ bytes: amountSchema, touched_bytes: amountSchema, flops: amountSchema }),
  workload: workloadSchema,
  timing: timingSchema,
});

const problemSchema = z.strictObject({
  file: z.string(),
  /** What the judge loads. */
  reference: armBuildSchema.pick({ hashes: true, load: true, code_sha256: true }),
  /** PyTorch's settings that change precision, such as TF32. Both arms run under these. */
  switches: z.record(z.string(), z.boolean()),
  cases: z.array(caseSchema).min(1),
});

/** Phase A with every default filled in. */
export const kernelPlanSchema = z.strictObject({
  schema_version: versionSchema(1, 2),
  /** Since version 2. `workload` and `timing` are then those of the first case. */
  problem: problemSchema.optional(),
  /** `null` for an operation that is given by its tensors. */
  gather: gatherOperationSchema.nullable(),
  /** Stage 0, where the corpus was audited. */
  corpus: corpusAuditSchema.nullable(),
  workload: workloadSchema,
  exactness: z.strictObject({
    reference: z.enum(["oracle", "control"]),
    nan: z.enum(["bits", "class"]),
    ulp_tolerance: positive.nullable(),
  }),
  timing: timingSchema,
  /** Since version 2. With it, the arms are also timed on new values, and probed. */
  shortcuts: z
    .strictObject({
      /** Inputs that stay the same while timed, and get other values in one call. */
      weights: z.array(z.string()),
      /** Inputs that never change, though nobody declared them constant. */
      fixed: z.array(z.string()),
      strided: z.boolean(),
      padded: z.boolean(),
    })
    .optional(),
  workers: z.strictObject({
    launcher: z.array(z.string()),
    timeout_ms: z.number().positive(),
    memory_limit_bytes: positive.nullable(),
  }),
  control: plannedArmSchema,
  candidate: plannedArmSchema,
  cards: z.array(z.strictObject({ id: z.string(), control: armBuildSchema, candidate: armBuildSchema })).min(1),
});
export type KernelPlan = z.infer<typeof kernelPlanSchema>;

import { jsonValueSchema, versionSchema } from "@lanegate/core";
import { z } from "zod";
import { mismatchDiagnosisSchema } from "../corpus/mismatch.js";
import { countSchema, sha256Schema } from "../primitives.js";
import { kernelDeviceSchema } from "./device.js";
import { armRoleSchema } from "./plan.js";
import { formatVerdictSchema } from "./problem.js";
import { freshSchema, probesSchema } from "./shortcuts.js";
import { trialSchema } from "./trial.js";

export type { KernelLook, KernelTrial } from "./trial.js";

/** `stopped` is a signal from outside, and `protocol` a damaged reply. Neither says anything about the kernel. */
const workerFaultKindSchema = z.enum(["crash", "hang", "memory", "error", "stopped", "protocol"]);
export type WorkerFaultKind = z.infer<typeof workerFaultKindSchema>;

const phaseSchema = z.enum(["pre_timing", "timing", "post_timing"]);
export type KernelPhase = z.infer<typeof phaseSchema>;

/** The first wrong output of an arm, explained. No verdict depends on it. */
const mismatchSchema = z.strictObject({
  arm: armRoleSchema,
  against: z.enum(["oracle", "control", "repeat"]),
  phase: phaseSchema,
  /** The epoch, or in timing the block. */
  trial: countSchema,
  tensor: z.string(),
  index: z.array(countSchema),
  expected_bits: z.string(),
  actual_bits: z.string(),
  /** In this tensor of this call. */
  differing_values: countSchema,
  /** Of those, the values that still held the poison. */
  unwritten_values: countSchema,
  nan_bits_only: z.boolean(),
  /** In this arm's first look at every trial. */
  differing_values_in_all: countSchema,
  diagnosis: mismatchDiagnosisSchema.nullable(),
});
export type KernelMismatch = z.infer<typeof mismatchSchema>;

const workerSchema = z.strictObject({
  /** The device that it really opened. */
  device: kernelDeviceSchema.nullable(),
  /** `null` if the arm was not loaded. */
  loaded: z.record(z.string(), sha256Schema).nullable(),
  /** What it printed on standard output once the arm was loaded. */
  stdout_bytes: countSchema,
  /** The start and the end of all that it printed. */
  output: z.string(),
});
export type WorkerObservation = z.infer<typeof workerSchema>;

const cardSchema = z.strictObject({
  id: z.string(),
  /** A problem has an entry for each card and case. */
  case: countSchema.optional(),
  /** For a problem: how the true result was found. */
  oracle: z.record(z.string(), jsonValueSchema).optional(),
  format_verdict: formatVerdictSchema.optional(),
  /** What the card can do at best, measured after the timing. */
  limits: z
    .strictObject({
      peak_bytes_per_second: z.number().positive().nullable(),
      peak_flops_per_second: z.number().positive().nullable().optional(),
    })
    .optional(),
  control: workerSchema.nullable(),
  candidate: workerSchema.nullable(),
  pre_timing: z.array(trialSchema),
  timing: z.array(trialSchema),
  post_timing: z.array(trialSchema),
  fresh: freshSchema.optional(),
  probes: probesSchema.optional(),
  mismatches: z.array(mismatchSchema),
  fault: z
    .strictObject({
      arm: armRoleSchema,
      kind: workerFaultKindSchema,
      /** Whether the arm's own code had been reached. */
      loading_begun: z.boolean(),
      /** Such as `in epoch 3`. */
      when: z.string(),
      message: z.string(),
    })
    .nullable(),
  elapsed_ms: z.number().nonnegative(),
});
export type CardObservation = z.infer<typeof cardSchema>;

/** The cards in their turn. Those after a failure are missing. */
export const kernelObservationsSchema = z.strictObject({
  schema_version: versionSchema(1, 2),
  cards: z.array(cardSchema),
});
export type KernelObservations = z.infer<typeof kernelObservationsSchema>;

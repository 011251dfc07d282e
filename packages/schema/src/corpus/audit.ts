import { gateSchema, verdictSchema, versionSchema } from "@lanegate/core";
import { z } from "zod";
import { countSchema } from "../primitives.js";
import { laneRecordSchema } from "../records/lane.js";
import { corpusSpecSchema, gatherArithmeticSchema, moeOpSchema } from "./spec.js";

const byPhaseSchema = z.object({ pre_timing: countSchema, post_timing: countSchema });

/** How many outputs of a corpus differ from the oracle's under each catalogued wrong kernel, NaNs by class. */
export const detectionTableSchema = z.object({
  /** The oracle's. `unfused` if left out. */
  arithmetic: gatherArithmeticSchema.optional(),
  outputs: byPhaseSchema,
  wrong_kernels: z.array(
    z.object({
      id: z.string(),
      op: moeOpSchema,
      description: z.string(),
      /** `caught` means in both phases. `equivalent` means that no input of this shape and type could expose it. */
      status: z.enum(["caught", "caught_in_one_phase", "survived", "equivalent"]),
      /** Why it is equivalent, or why it need not be caught. */
      reason: z.string().nullable(),
      ...byPhaseSchema.shape,
    }),
  ),
});
export type DetectionTable = z.infer<typeof detectionTableSchema>;

export const corpusAuditSchema = z.object({
  schema_version: versionSchema(1),
  verdict: verdictSchema,
  gates: z.array(gateSchema),
  spec: corpusSpecSchema,
  /** The `fixture` block of a lane record. */
  fixture: laneRecordSchema.shape.fixture.unwrap(),
  /** The first places where the files are not what the recipe gives. */
  damage: z.array(z.object({ file: z.string(), epoch: countSchema.nullable(), message: z.string() })),
  /** Coverage claims that this shape or size cannot hold. They are `null` in `fixture.coverage`. */
  unprovable: z.array(z.object({ claim: z.string(), reason: z.string() })),
  /** `null` when the wrong kernels were not run. */
  detection: detectionTableSchema.nullable(),
});
export type CorpusAudit = z.infer<typeof corpusAuditSchema>;

import { versionSchema } from "@lanegate/core";
import { z } from "zod";
import { countSchema, sha256Schema } from "../primitives.js";

// A counter that an engine lacks is null. Unknown keys are kept, so that a record writes back whole.
const counter = countSchema.nullable();
const requestIdSchema = z.union([countSchema, z.string().min(1)]);

const resultSchema = z.looseObject({
  prompt_tokens: counter,
  completion_tokens: counter,
  computed_prefill_tokens: counter,
  prefix_cache_hit_tokens: counter,
  prefix_reuse_path: z.string().nullable(),
  finish_reason: z.string().nullable(),
  model_thinking_tokens: counter.optional(),
  thinking_budget: counter.optional(),
  thinking_control_applied: z.boolean().nullable().optional(),
  thinking_control_tokens: counter.optional(),
  tool_call_count: counter.optional(),
  tool_call_parse: z
    .looseObject({
      empty_arguments_omitted: countSchema.optional(),
      fallback_reason: z.string().optional(),
      marker_seen: z.boolean().optional(),
      schema_mismatch_arguments: countSchema.optional(),
      structured_call_count: countSchema.optional(),
    })
    .nullable()
    .optional(),
});

export const kvAnalysisStageSchema = z.looseObject({
  start_ids: z.array(requestIdSchema),
  done: z.array(
    z.looseObject({
      id: requestIdSchema,
      result: resultSchema,
      preserve_thinking: z.boolean().nullable().optional(),
      preserve_thinking_semantic_change: z.boolean().nullable().optional(),
    }),
  ),
  /** Requests that started and ended in an error, so have no result. */
  failed_ids: z.array(requestIdSchema).optional(),
  actual_prompt_sum: counter,
  captures_completed: counter,
  checkpoints_dropped: counter,
  shared_owners_evicted: counter,
  main_kv_h2d_bytes: counter,
  main_kv_d2h_bytes: counter,
  final_occupancy: z
    .looseObject({
      device_backend_kv_pages: counter,
      device_main_kv_pages: counter,
      device_state_slots: counter,
      host_kv_bytes: counter,
      host_state_slots: counter,
      shared_active_references: counter,
    })
    .nullable(),
});
export type KvAnalysisStage = z.infer<typeof kvAnalysisStageSchema>;

/** The outcome of a warm, pressure, changed experiment. One that stopped early lacks the later stages. */
export const kvAnalysisSchema = z.looseObject({
  /** Only Lanegate's own have one. */
  schema_version: versionSchema(1, 2).optional(),
  decision: z.string().min(1),
  stages: z
    .object({
      warm: kvAnalysisStageSchema.optional(),
      pressure: kvAnalysisStageSchema.optional(),
      changed: kvAnalysisStageSchema.optional(),
    })
    .catchall(kvAnalysisStageSchema),
  files: z.array(z.looseObject({ path: z.string().min(1), sha256: sha256Schema, bytes: countSchema })),
});
export type KvAnalysis = z.infer<typeof kvAnalysisSchema>;

import { z } from "zod";
import { formatVersionSchema } from "../campaign/version.js";
import { commitSchema, countSchema, sha256Schema } from "../primitives.js";

// Labs add keys of their own, and a record must write back whole: every object keeps the keys that it does not know.
const text = z.string().min(1);

/** The standing record that a lane is measured against. Its other keys name source trees, and hold their commits. */
export const approvedRecordSchema = z.looseObject({
  localmaxxing_id: text.optional(),
  tokens_per_second: z.number().positive(),
  formula: text.optional(),
  vllm: commitSchema.optional(),
  xpu_kernels: commitSchema.optional(),
});

const candidateSchema = z.looseObject({
  vllm: commitSchema.optional(),
  xpu_kernels: commitSchema.optional(),
  candidate_moe_c_sha256: sha256Schema.optional(),
  imported: z.boolean(),
  device_primitive_executed: z.boolean().optional(),
  measured: z.boolean(),
});

const authorizationSchema = z.looseObject({
  tooling_commit: commitSchema.optional(),
  packet_commit: commitSchema.optional(),
  packet_path: text,
  packet_sha256: sha256Schema,
  fixture_sha256: sha256Schema.optional(),
  campaigns_authorized: countSchema,
  retry_authorized: z.boolean(),
});

const isoTimeSchema = z.iso.datetime({ offset: true });
// Python's `str` puts a space for the T, and `%z` leaves the colon out of the offset.
const localTimeSchema = z
  .string()
  .refine(
    (time) => isoTimeSchema.safeParse(time.replace(" ", "T").replace(/([+-]\d\d)(\d\d)$/, "$1:$2")).success,
    "expected a time with its offset, such as 2026-07-24T05:04:30-04:00",
  );

const executionSchema = z.looseObject({
  observed_local: localTimeSchema,
  discovery_probes_completed: countSchema.optional(),
  strict_idle_samples_completed: countSchema.optional(),
  campaign_root_created: z.boolean(),
  runner_started: z.boolean(),
  failure_artifact: text.optional(),
  failure_artifact_sha256: sha256Schema.optional(),
  failure_status: text.optional(),
  failure_message: text.optional(),
});

const rootCauseSchema = z.looseObject({
  classification: text,
  expected_top_level_key: text.optional(),
  observed_top_level_key: text.optional(),
  post_failure_diagnostic_sha256: sha256Schema.optional(),
  post_failure_rows: countSchema.optional(),
  post_failure_process_name: text.optional(),
  post_failure_external_model_or_service_process_observed: z.boolean().optional(),
});

const decisionSchema = z.looseObject({
  rerun_allowed: z.boolean(),
  replacement_packet_allowed: z.boolean(),
  component_conclusion: text,
  next_action: text,
});

const toolingSchema = z.looseObject({
  operational_preflight_commit: commitSchema.optional(),
  fixture_generator_commit: commitSchema.optional(),
  operational_preflight_tests_passed: countSchema.optional(),
  fixture_tests_passed: countSchema.optional(),
  ruff_passed: z.boolean().optional(),
  ast_passed: z.boolean().optional(),
  whitespace_passed: z.boolean().optional(),
  independent_audits_passed: z.boolean().optional(),
});

const installedSchemaFixtureSchema = z.looseObject({
  path: text,
  sha256: sha256Schema,
  observer_path: text,
  observer_sha256: sha256Schema,
  top_level_key: text.optional(),
  process_name_semantics: text.optional(),
});

const operationalPreflightSchema = z.looseObject({
  artifact: text,
  sha256: sha256Schema,
  status: text,
  accepted_mode: text.nullable(),
  row_count: countSchema.nullable(),
  device_ids: z.array(countSchema),
  foreign_processes: countSchema.nullable(),
  storage: z
    .looseObject({
      source: text.nullable(),
      filesystem: text.nullable(),
      major_minor: z
        .string()
        .regex(/^\d+:\d+$/, "expected major:minor, such as 259:2")
        .nullable(),
      nvme_sysfs_verified: z.boolean().nullable(),
    })
    .nullable(),
});

const proof = z.boolean().nullable().optional();

const fixtureSchema = z.looseObject({
  root: text,
  bytes: countSchema,
  epochs: countSchema,
  pre_timing_epochs: countSchema,
  post_timing_epochs: countSchema,
  manifest_sha256: sha256Schema,
  analysis_sha256: sha256Schema,
  analysis_status: text,
  hashes_match_manifest: z.boolean(),
  deterministic_bytes_match: z.boolean(),
  coverage: z.looseObject({
    uint16_patterns_present: countSchema.max(65536).optional(),
    all_65536: proof,
    all_fp32_edge_classes: proof,
    all_1024_local_zero_masks: proof,
    all_slots_independently_active: proof,
    all_local: proof,
    all_remote_zero: proof,
    zero_rows_literal_uint16_zero: proof,
    local_rows_match_formula: proof,
    canonical_route_map: proof,
    ordered_cancellation_witness: proof,
    bf16_midpoint_witness: proof,
  }),
});

/** The outcome of a lane, in the vocabulary of the labs' records. Lanegate's own `record.json` extends it. */
export const laneRecordSchema = z.looseObject({
  schema_version: formatVersionSchema,
  model: text.nullable(),
  quantization: text.nullable(),
  gpu_count: countSchema.nullable(),
  hardware: text.nullable(),
  lane: text,
  status: text,
  approved_record_unchanged: approvedRecordSchema.optional(),
  candidate: candidateSchema,
  authorization: authorizationSchema.optional(),
  execution: executionSchema.optional(),
  root_cause: rootCauseSchema.optional(),
  tooling: toolingSchema.optional(),
  installed_schema_fixture: installedSchemaFixtureSchema.optional(),
  operational_preflight: operationalPreflightSchema.optional(),
  fixture: fixtureSchema.optional(),
  actions_not_performed: z.array(text),
  decision: decisionSchema.optional(),
  next_action: text.optional(),
});
export type LaneRecord = z.infer<typeof laneRecordSchema>;

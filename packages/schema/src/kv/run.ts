import { versionSchema } from "@lanegate/core";
import { z } from "zod";
import { countSchema, sha256Schema } from "../primitives.js";
import { kvAnalysisSchema, kvAnalysisStageSchema } from "../records/kv-analysis.js";
import { kvEngineSchema, kvSettingsSchema } from "./settings.js";

// Throughout, null means that it was not reported.
const counter = countSchema.nullable();
const flag = z.boolean().nullable();

/** What the server said of itself before any traffic. */
const serverSchema = z.object({
  engine: kvEngineSchema,
  model: z.string(),
  build: z.string().nullable(),
  pool_tokens: counter,
  pool_source: z.string().nullable(),
  context_tokens: counter,
  /** Requests that it can run at once. */
  slots: counter,
  prefix_reuse: flag,
  host_tier: flag,
  host_capacity_bytes: counter,
  host_capacity_tokens: counter,
  /** The period of NInfer's counters; 0 if it logs none. */
  stats_interval_ms: counter,
  reads_log: z.boolean(),
  metrics_urls: z.array(z.string()),
  /** Hits round down to whole blocks of this many tokens. */
  block_tokens: counter.optional(),
  /** Set if llama-server's log had shown a look into its host cache before the run. */
  logs_restores: z.literal(true).optional(),
  /** How many models it lists, if it has several and none was named. */
  first_of: countSchema.optional(),
});
export type KvServer = z.infer<typeof serverSchema>;

/** The settings with every default filled in. */
const planSchema = z.object({
  ...kvSettingsSchema
    .omit({ engine: true, server_log: true, metrics_urls: true, cgroup: true, request_timeout_ms: true })
    .required().shape,
  /** Whether pressure prompts are added if the planned ones turn out to fall short of the pool. */
  top_up: z.boolean(),
  /** The part of the warm prompt that every branch repeats. */
  prefix_tokens: countSchema,
  sized_by: z.enum(["tokenizer", "usage", "estimate"]),
  total_requests: countSchema,
  /** With every answer at its limit. */
  total_tokens: countSchema,
});
export type KvPlan = z.infer<typeof planSchema>;

/** One request, as the client saw it. */
const receiptSchema = z.object({
  id: z.string(),
  seed: countSchema,
  response_id: z.string().nullable(),
  prompt_sha256: sha256Schema,
  answer_sha256: sha256Schema.nullable(),
  /** Whether the answer holds its own nonce and no other request's. */
  nonce_matched: flag,
  /** Where a branch first parts from its control: how much less likely, in nats, the control found the branch's token. */
  control_margin: z.number().nullable(),
  finish_reason: z.string().nullable(),
  error: z.string().nullable(),
  prompt_tokens: counter,
  completion_tokens: counter,
  cached_tokens: counter,
  /** Whether this very request was served from host memory. */
  from_host: flag,
  host_tokens: counter,
  host_bytes: counter,
  /** The server's reason for not using a cached prefix, or not from the host. */
  cache_note: z.string().nullable(),
  /** From the start of the run. */
  sent_at_ms: z.number(),
  ttft_ms: z.number().nullable(),
  total_ms: z.number().nullable(),
});
export type KvReceipt = z.infer<typeof receiptSchema>;

/** What the whole server did in a stage, whoever asked for it. */
const telemetrySchema = z.object({
  requests: counter,
  /** Requests in NInfer's interval counters, which are written apart from its request records. */
  admissions: counter,
  prompt_tokens: counter,
  computed_tokens: counter,
  /** How far `computed_tokens` may be off because the server prints few digits. */
  rounding_tokens: countSchema,
  reused_tokens: counter,
  restores: counter,
  failed_restores: counter,
  restored_tokens: counter,
  /** Hits from a connector that does not name its tier. */
  external_tokens: counter,
  /** Hits from a disk or another machine. */
  storage_tokens: counter.optional(),
  /** Prompts computed afresh because the model had no saved state to resume from. */
  stateless_prompts: counter.optional(),
  host_evictions: counter,
  preemptions: counter,
  still_running: counter,
  restarted: flag,
  /** Sources that could not be read, or not wholly. */
  gaps: z.array(z.string()),
});
export type KvTelemetry = z.infer<typeof telemetrySchema>;

const stageSchema = z.object({
  ...kvAnalysisStageSchema.shape,
  sent: z.array(receiptSchema),
  telemetry: telemetrySchema,
});
export type KvStage = z.infer<typeof stageSchema>;

const memorySampleSchema = z.object({
  limit_bytes: counter,
  current_bytes: counter,
  peak_bytes: counter,
  swap_bytes: counter,
  events: z.record(z.string(), countSchema),
});
export type KvMemorySample = z.infer<typeof memorySampleSchema>;

/** All that a KV run observed. With a decision and its gates, it is the run's `analysis.json`. */
export const kvRunSchema = z.object({
  schema_version: versionSchema(1, 2),
  server: serverSchema,
  plan: planSchema,
  stages: z.object({ warm: stageSchema, control: stageSchema, pressure: stageSchema, changed: stageSchema }).partial(),
  /** Leading tokens that a branch has in common with the warm prompt, once the chat template has rendered both. */
  common_prefix_tokens: counter,
  /** `after` is null if the cgroup had gone by the end. */
  memory: z.object({ cgroup: z.string(), before: memorySampleSchema, after: memorySampleSchema.nullable() }).nullable(),
  /** Why the run ended before its last stage was complete. */
  stopped: z
    .object({ cause: z.enum(["not_captured", "request_failed", "over_budget", "interrupted"]), detail: z.string() })
    .nullable(),
  files: kvAnalysisSchema.shape.files,
});
export type KvRun = z.infer<typeof kvRunSchema>;

import { z } from "zod";
import { reportedCount as count, reported } from "../counts.js";

// These name every field that is read or kept. The rest, such as `argv`, paths, the GPU's UUID and the ids of the
// generated tokens, never reaches the evidence. A field that one generation of the log lacks reads as null.
const text = reported(z.string());
const flag = reported(z.boolean());
const part = <Shape extends z.ZodRawShape>(shape: Shape) => reported(z.object(shape));
const transfers = part({ h2d: part({ bytes: count }), d2h: part({ bytes: count }) });

const common = { server_instance_id: z.string(), schema_version: count, timestamp_unix_ms: count };

const request = z.object({
  request_id: z.int().nonnegative(),
  response_id: text,
  // A seed that the server chose is past 2^53, and so reads as null.
  sampling: part({ seed: count }),
  preserve_thinking: flag,
  preserve_thinking_semantic_change: flag,
});

const serverStartSchema = z.object({
  ...common,
  event: z.literal("server_start"),
  engine: part({
    kv_capacity: count,
    max_context: count,
    max_concurrency: count,
    log_stats_interval_ms: count,
    prefix_reuse: flag,
    context_cache: part({ host_kv_capacity_bytes: count, host_capacity_bytes: count, host_state_slots: count }),
  }),
});

const requestDoneSchema = z.object({
  ...common,
  event: z.literal("request_done"),
  request,
  result: z.object({
    prompt_tokens: count,
    completion_tokens: count,
    computed_prefill_tokens: count,
    prefix_cache_hit_tokens: count,
    prefix_reuse_path: text,
    finish_reason: text,
    model_thinking_tokens: count,
    thinking_budget: count,
    thinking_control_applied: flag,
    thinking_control_tokens: count,
    tool_call_count: count,
  }),
  first_output_timing: part({ context_transfers: part({ main_kv: transfers }) }),
  generation: part({
    admission: part({ preferred_reused_tokens: count, fallback_reason: text }),
    scheduling: part({ preemptions: count }),
  }),
});
export type RequestDone = z.infer<typeof requestDoneSchema>;

const throughputSchema = z.object({
  ...common,
  event: z.literal("throughput"),
  scheduling: part({ preemptions: count }),
  context_cache: part({
    captures: part({ completed: count }),
    pressure: part({ checkpoints_dropped: count, shared_owners_evicted: count }),
    selections: reported(z.record(z.string(), z.int().nonnegative())),
    main_kv_transfers: transfers,
    occupancy: part({
      device_backend_kv_pages: count,
      device_main_kv_pages: count,
      device_state_slots: count,
      host_kv_bytes: count,
      host_state_slots: count,
      shared_active_references: count,
    }),
  }),
});
export type Throughput = z.infer<typeof throughputSchema>;

const EVENTS = ["server_start", "request_start", "request_rejected", "request_error", "request_done", "throughput"];

const recordSchema = z.discriminatedUnion("event", [
  serverStartSchema,
  z.object({ ...common, event: z.enum(["request_start", "request_rejected", "request_error"]), request }),
  requestDoneSchema,
  throughputSchema,
]);
export type LogRecord = z.infer<typeof recordSchema>;

/** One line of the request log. `other` is an event that says nothing of the cache. */
export function parseRecord(line: string): LogRecord | "other" | "unreadable" {
  let value: unknown;
  try {
    value = JSON.parse(line);
  } catch {
    return "unreadable";
  }
  const event = typeof value === "object" && value !== null && "event" in value ? value.event : undefined;
  if (typeof event === "string" && !EVENTS.includes(event)) return "other";
  return recordSchema.safeParse(value).data ?? "unreadable";
}

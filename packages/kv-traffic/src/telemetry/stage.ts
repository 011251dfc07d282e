import type { KvReceipt, KvStage, KvTelemetry } from "@lanegate/schema";
import { sumOfAll } from "../counts.js";
import type { Reading } from "../engines/engine.js";
import type { Counters } from "./metrics.js";

export const NO_TELEMETRY: KvTelemetry = {
  requests: null,
  admissions: null,
  prompt_tokens: null,
  computed_tokens: null,
  rounding_tokens: 0,
  reused_tokens: null,
  restores: null,
  failed_restores: null,
  restored_tokens: null,
  external_tokens: null,
  host_evictions: null,
  preemptions: null,
  still_running: null,
  restarted: null,
  gaps: [],
};

/** A stage as it is stored. Where the engine keeps no record of each request, the replies' usage stands in. */
export function assembleStage(
  receipts: readonly KvReceipt[],
  { telemetry, lagging: _lagging, ...reading }: Reading,
  { restarted, gaps }: Pick<Counters, "restarted" | "gaps">,
): KvStage {
  const sent = reading.sent ?? [...receipts];
  const done = reading.done ?? sent.filter(({ error }) => error === null).map(doneEntryOf);
  return {
    start_ids: sent.map(({ id }) => id),
    done,
    failed_ids: sent.filter(({ error }) => error !== null).map(({ id }) => id),
    actual_prompt_sum: sumOfAll(done.map(({ result }) => result.prompt_tokens)),
    captures_completed: null,
    checkpoints_dropped: null,
    shared_owners_evicted: null,
    main_kv_h2d_bytes: null,
    main_kv_d2h_bytes: null,
    final_occupancy: null,
    ...reading,
    sent,
    telemetry: {
      ...NO_TELEMETRY,
      ...telemetry,
      restarted: restarted || (telemetry.restarted ?? restarted),
      gaps: [...gaps, ...(telemetry.gaps ?? [])],
    },
  };
}

function doneEntryOf(receipt: KvReceipt): KvStage["done"][number] {
  const { id, prompt_tokens: prompt, cached_tokens: cached, completion_tokens, finish_reason } = receipt;
  return {
    id,
    result: {
      prompt_tokens: prompt,
      completion_tokens,
      computed_prefill_tokens: prompt === null || cached === null ? null : Math.max(0, prompt - cached),
      prefix_cache_hit_tokens: cached,
      prefix_reuse_path: null,
      finish_reason,
    },
  };
}

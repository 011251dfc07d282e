import { counted, grouped } from "@lanegate/core";
import { sum } from "@lanegate/core/stats";
import type { KvReceipt, KvStage } from "@lanegate/schema";
import { type Count, sumOfAny } from "../counts.js";
import type { StageReader } from "./engine.js";
import { type LogRecord, parseRecord, type RequestDone, type Throughput } from "./ninfer-records.js";

// Far more than a stage sends. Past it, requests are only counted.
const MAX_LISTED = 4096;

/** The counters of a `throughput` record that hold one interval's change, and so are summed. */
const DELTAS = {
  captures: ({ context_cache: cache }) => cache?.captures?.completed,
  dropped: ({ context_cache: cache }) => cache?.pressure?.checkpoints_dropped,
  evicted: ({ context_cache: cache }) => cache?.pressure?.shared_owners_evicted,
  h2d: ({ context_cache: cache }) => cache?.main_kv_transfers?.h2d?.bytes,
  d2h: ({ context_cache: cache }) => cache?.main_kv_transfers?.d2h?.bytes,
  reused: ({ context_cache: cache }) => cache?.selections?.reused_prompt_tokens,
  admissions: ({ context_cache: cache }) =>
    cache?.selections && sum(Object.values({ ...cache.selections, reused_prompt_tokens: 0 })),
  preemptions: ({ scheduling }) => scheduling?.preemptions,
} satisfies Record<string, (record: Throughput) => Count | undefined>;
type Delta = keyof typeof DELTAS;

type Id = KvStage["start_ids"][number];

export function ninferStageReader(): Required<StageReader> {
  const totals = new Map<Delta, Count>();
  const started = new Set<Id>();
  const ended = new Map<Id, RequestDone | null>();
  let last: Throughput | undefined;
  let instance: string | undefined;
  let [requests, unreadable, restarted] = [0, 0, false];

  const add = (record: LogRecord): void => {
    instance ??= record.server_instance_id;
    const isSameProcess = record.server_instance_id === instance;
    restarted ||= !isSameProcess || record.event === "server_start";
    if (record.event === "server_start") return;
    if (record.event === "throughput") {
      last = record;
      for (const name of Object.keys(DELTAS) as Delta[]) {
        totals.set(name, sumOfAny([totals.get(name), DELTAS[name](record)]));
      }
      return;
    }
    // Ids begin again at 1 in each process.
    const id = isSameProcess ? record.request.request_id : `${record.server_instance_id}:${record.request.request_id}`;
    const isFull = requests >= MAX_LISTED;
    if (record.event === "request_start" || record.event === "request_rejected") {
      requests++;
      if (record.event === "request_start" && !isFull) started.add(id);
    } else if (started.has(id)) {
      ended.set(id, record.event === "request_done" ? record : null);
    } else if (!isFull) {
      requests++;
    }
  };

  return {
    addLine(line) {
      const record = parseRecord(line);
      if (record === "unreadable") unreadable++;
      if (typeof record === "string") return null;
      add(record);
      return JSON.stringify(record);
    },
    read(sent) {
      const total = (name: Delta): Count => totals.get(name) ?? null;
      const done = [...ended].flatMap(([id, record]) => (record === null ? [] : [{ id, record }]));
      return {
        start_ids: [...started].filter((id) => ended.has(id)),
        done: done.map(({ id, record: { result, request } }) => ({
          id,
          result,
          preserve_thinking: request.preserve_thinking,
          preserve_thinking_semantic_change: request.preserve_thinking_semantic_change,
        })),
        failed_ids: [...ended].flatMap(([id, record]) => (record === null ? [id] : [])),
        captures_completed: total("captures"),
        checkpoints_dropped: total("dropped"),
        shared_owners_evicted: total("evicted"),
        main_kv_h2d_bytes: total("h2d"),
        main_kv_d2h_bytes: total("d2h"),
        final_occupancy: last?.context_cache?.occupancy ?? null,
        sent: sent.map((receipt) => withRecord(receipt, done.find(({ record }) => isOf(record, receipt))?.record)),
        lagging: ended.size < sent.filter(({ error }) => error === null).length,
        telemetry: {
          requests,
          admissions: total("admissions"),
          reused_tokens: total("reused"),
          preemptions: total("preemptions"),
          restarted,
          gaps: unreadable === 0 ? [] : [`${counted(unreadable, "line")} of the log could not be read`],
        },
      };
    },
  };
}

/** The rewritten cache logs the response's id. The older one logs only the seed, so each request has its own. */
function isOf({ request }: RequestDone, receipt: KvReceipt): boolean {
  const hasIds = request.response_id !== null && receipt.response_id !== null;
  return hasIds ? request.response_id === receipt.response_id : request.sampling?.seed === receipt.seed;
}

function withRecord(receipt: KvReceipt, record: RequestDone | undefined): KvReceipt {
  if (record === undefined) return receipt;
  const bytes = record.first_output_timing?.context_transfers?.main_kv?.h2d?.bytes ?? null;
  const { admission, scheduling } = record.generation ?? {};
  const reason = admission?.fallback_reason ?? "none";
  const wanted = grouped(admission?.preferred_reused_tokens ?? 0);
  return {
    ...receipt,
    cached_tokens: receipt.cached_tokens ?? record.result.prefix_cache_hit_tokens,
    // Resuming a paused request also moves bytes to the device.
    from_host: bytes === null || (bytes > 0 && scheduling?.preemptions) ? null : bytes > 0,
    host_bytes: bytes,
    cache_note: reason === "none" ? null : `a prefix of ${wanted} tokens was found and given up: ${reason}`,
  };
}

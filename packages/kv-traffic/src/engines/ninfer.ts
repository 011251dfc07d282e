import { ENGINES } from "@lanegate/endpoint";
import type { KvServer } from "@lanegate/schema";
import { aroundLast } from "../telemetry/log-file.js";
import type { Engine } from "./engine.js";
import { parseRecord } from "./ninfer-records.js";
import { ninferStageReader } from "./ninfer-stage.js";

const DEFAULT_INTERVAL_MS = 5000;

export const ninfer: Engine = {
  ...ENGINES.ninfer,
  readsLog: true,
  sharesPrefix: true,
  requestFields: { preserve_thinking: true },
  remedies: {
    prefixReuse: "Start NInfer without --no-prefix-reuse.",
    hostTier: "Start NInfer with --host-kv-mib and --host-state-slots above 0 (newer builds: --host-context-mib).",
    hostSize: "Raise --host-kv-mib and --host-state-slots (newer builds: --host-context-mib)",
    cachedTokens: "NInfer always reports it, so look for a proxy that drops `usage`.",
    tiers: "Give NInfer's request log as --server-log, with --log-stats-interval-ms above 0.",
  },
  // A stage's last counters land up to one interval after its last request, and an idle interval is not written.
  quietMs: ({ reads_log, stats_interval_ms }) =>
    reads_log ? 1.2 * (stats_interval_ms ?? DEFAULT_INTERVAL_MS) + 200 : 0,
  inspect: async ({ logPath }) => (logPath === null ? {} : ((await readNinferStartup(logPath)) ?? {})),
  stageReader: (server) => (server.reads_log ? ninferStageReader() : { read: () => ({ telemetry: {} }) }),
};

/** What the last server to write this log said of itself; `null` if the log has no such record. */
export async function readNinferStartup(path: string): Promise<Partial<KvServer> | null> {
  const found = await aroundLast(path, '"server_start"');
  if (found === null) return null;
  const line = found.before.slice(found.before.lastIndexOf("\n") + 1) + found.after.split("\n", 1).join("");
  // A server that was killed in mid-line leaves its successor's first record at the end of that line.
  const record = parseRecord(line.slice(Math.max(0, line.lastIndexOf('{"argv"'))));
  if (typeof record === "string" || record.event !== "server_start" || record.engine === null) return null;
  const { engine } = record;
  const cache = engine.context_cache;
  const hostBytes = cache?.host_capacity_bytes ?? cache?.host_kv_capacity_bytes ?? null;
  return {
    build: `log schema ${record.schema_version}`,
    pool_tokens: engine.kv_capacity || null,
    pool_source: "the log's server_start record",
    ...(engine.max_context && { context_tokens: engine.max_context }),
    slots: engine.max_concurrency,
    prefix_reuse: engine.prefix_reuse,
    host_tier: hostBytes === null ? null : hostBytes > 0 && cache?.host_state_slots !== 0,
    host_capacity_bytes: hostBytes,
    stats_interval_ms: engine.log_stats_interval_ms ?? (record.schema_version === 1 ? 0 : null),
  };
}

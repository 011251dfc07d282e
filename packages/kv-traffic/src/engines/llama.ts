import { ENGINES } from "@lanegate/endpoint";
import { type Count, sumOfAny } from "../counts.js";
import { type Engine, KEEP_REASONING } from "./engine.js";
import { llamaLogTally, readLlamaStartup } from "./llama-log.js";

export const llama: Engine = {
  ...ENGINES["llama-server"],
  readsLog: true,
  // A restore moves the prefix into one slot, and slots share nothing.
  sharesPrefix: false,
  requestFields: { ...KEEP_REASONING, cache_prompt: true },
  remedies: {
    prefixReuse: "Start llama-server without --no-cache-prompt.",
    hostTier: "Start llama-server with --cache-ram above 0.",
    hostSize: "Raise --cache-ram",
    cachedTokens: "Upgrade llama-server to a build that reports `timings.cache_n`.",
    tiers: "Check that --server-log is this server's, and raise its verbosity (-lv 4).",
    savedStates: "Start llama-server with --swa-full, or with more --ctx-checkpoints; and use --shape appended.",
  },
  quietMs: () => 200,

  async inspect({ server: { context_tokens: context, slots }, logPath, metrics }) {
    const startup = logPath === null ? null : await readLlamaStartup(logPath);
    // /props shows no more of a slot's context than a request may use.
    const cells = context && Math.max(context, startup?.uncappedContext ?? 0);
    const source = cells === context ? "/props" : "its log";
    // Nor does it say whether slots share one pool. Unless the log does, take the larger reading.
    const pools = (startup?.sharedPool ? 1 : (slots ?? 1)) * Math.max(1, metrics.length);
    return {
      pool_tokens: cells && cells * pools,
      pool_source: pools === 1 ? source : `${source}: ${pools} contexts, taken as separate`,
      host_tier: startup?.hostTier ?? null,
      host_capacity_bytes: startup?.hostBytes ?? null,
      ...(startup?.hasLookedUp && { logs_restores: true }),
    };
  },

  stageReader(server, earlier) {
    const log = llamaLogTally();
    // Newer builds log restores only at a raised verbosity, so silence counts once a lookup has been seen.
    const wasTelling =
      server.host_tier === false ||
      server.logs_restores === true ||
      earlier.some(({ telemetry }) => telemetry.restores !== null);
    return {
      addLine: log.add,
      read(sent, { grew, level }) {
        const { launches, restoredLaunches, failedRestores, lookups, savedBytes, evictions, stateless, restarted } =
          log.totals;
        const isTelling = launches > 0 && (wasTelling || lookups > 0);
        // The log names no request, so only its order can tie a restore to one.
        const inTurn = sent.every((next, at) => at === 0 || next.sent_at_ms >= endOf(sent[at - 1] ?? next));
        const isTied = isTelling && inTurn && launches === sent.length;
        return {
          sent: sent.map((receipt, at) => ({ ...receipt, from_host: isTied ? restoredLaunches.has(at) : null })),
          main_kv_d2h_bytes: isTelling ? savedBytes : null,
          lagging: server.reads_log && wasTelling && launches < sent.length,
          telemetry: {
            requests: launches > 0 ? launches : null,
            computed_tokens: grew("llamacpp:prompt_tokens_total"),
            rounding_tokens: rounding(level("llamacpp:prompt_tokens_total")) * server.metrics_urls.length,
            restores: isTelling ? restoredLaunches.size : null,
            failed_restores: isTelling ? failedRestores : null,
            host_evictions: evictions || (isTelling ? 0 : null),
            stateless_prompts: stateless || null,
            still_running: sumOfAny([level("llamacpp:requests_processing"), level("llamacpp:requests_deferred")]),
            restarted: restarted || null,
          },
        };
      },
    };
  },
};

function endOf({ sent_at_ms, total_ms }: { sent_at_ms: number; total_ms: number | null }): number {
  return sent_at_ms + (total_ms ?? 0);
}

/** Its metrics are printed with six significant digits. */
function rounding(total: Count): number {
  return total === null || total < 1e6 ? 0 : 10 ** (String(total).length - 6);
}

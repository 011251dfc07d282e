import { z } from "zod";
import { type Count, reported, reportedCount, sumOfAny } from "../counts.js";
import { type Engine, KEEP_REASONING } from "./engine.js";
import { llamaLogTally, readLlamaStartup } from "./llama-log.js";
import { countMessages } from "./tokenize.js";

const propsSchema = z.object({
  default_generation_settings: reported(z.object({ n_ctx: reportedCount })),
  total_slots: reportedCount,
  build_info: reported(z.string()),
});

export const llama: Engine = {
  owner: "llamacpp",
  metricsPrefix: "llamacpp:",
  readsLog: true,
  // A restore moves the prefix into one slot, and slots share nothing.
  sharesPrefix: false,
  givesLogprobs: true,
  requestFields: { ...KEEP_REASONING, cache_prompt: true },
  quietMs: () => 200,

  async inspect({ client, logPath, metrics, signal }) {
    const props = propsSchema.safeParse((await client.get("/props", { signal })).json).data;
    const startup = logPath === null ? null : await readLlamaStartup(logPath);
    const context = props?.default_generation_settings?.n_ctx || null;
    const slots = props?.total_slots || null;
    // /props does not say whether slots share one pool. Unless the log does, take the larger reading.
    const pools = (startup?.sharedPool ? 1 : (slots ?? 1)) * Math.max(1, metrics.length);
    return {
      build: props?.build_info ?? null,
      pool_tokens: context === null ? null : context * pools,
      pool_source: pools === 1 ? "/props" : `/props: ${pools} contexts, taken as separate`,
      context_tokens: context,
      slots,
      host_tier: startup?.hostTier ?? null,
      host_capacity_bytes: startup?.hostBytes ?? null,
    };
  },

  async tokenize(client, body, signal) {
    const rendered = await client.post("/apply-template", body, { signal });
    const content = z.object({ prompt: z.string() }).safeParse(rendered.json).data?.prompt;
    if (content === undefined) return countMessages(client, body, signal);
    const reply = await client.post("/tokenize", { content, add_special: true, parse_special: true }, { signal });
    const ids = z.object({ tokens: z.array(z.int()).min(1) }).safeParse(reply.json).data?.tokens;
    return ids === undefined ? null : { count: ids.length, ids };
  },

  stageReader(server, earlier) {
    const log = llamaLogTally();
    // Newer builds log restores only at a raised verbosity, so silence counts once a lookup has been seen.
    const wasTelling = server.host_tier === false || earlier.some(({ telemetry }) => telemetry.restores !== null);
    return {
      addLine: log.add,
      read(sent, { grew, level }) {
        const { launches, restoredLaunches, failedRestores, lookups, savedBytes, evictions, restarted } = log.totals;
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
            host_evictions: isTelling ? evictions : null,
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

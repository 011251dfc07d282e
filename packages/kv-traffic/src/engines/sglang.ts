import { grouped } from "@lanegate/core";
import { ENGINES } from "@lanegate/endpoint";
import type { KvServer } from "@lanegate/schema";
import { z } from "zod";
import { reported, reportedCount, sumOfAny } from "../counts.js";
import { type Counters, levelOf, type Scrape } from "../telemetry/metrics.js";
import { type Engine, KEEP_REASONING, type Reading, type Sources } from "./engine.js";

const tiersSchema = z.object({
  cached_tokens_details: z.object({ device: reportedCount, host: reportedCount, storage: reportedCount }),
});

// The reply also holds every launch argument, the API key among them. Only these are read.
const infoSchema = z.object({
  page_size: reportedCount,
  max_total_num_tokens: reportedCount,
  dp_size: reportedCount,
  enable_hierarchical_cache: reported(z.boolean()),
  disable_radix_cache: reported(z.boolean()),
});

export const sglang: Engine = {
  ...ENGINES.sglang,
  readsLog: false,
  sharesPrefix: true,
  requestFields: { ...KEEP_REASONING, return_cached_tokens_details: true },
  remedies: {
    prefixReuse: "Start SGLang without --disable-radix-cache.",
    hostTier: "Start SGLang with --enable-hierarchical-cache.",
    hostSize: "Raise --hicache-ratio or --hicache-size (with --hicache-write-policy write_through)",
    cachedTokens: "Start SGLang with --enable-cache-report.",
    tiers: "Start SGLang with --enable-metrics and --enable-cache-report.",
  },
  quietMs: () => 1500,
  inspect: async (sources) => sglangFacts(sources.metrics, await serverInfo(sources)),
  readReply({ fields, cachedTokens }) {
    const tiers = tiersSchema.safeParse(fields.sglext).data?.cached_tokens_details;
    if (tiers === undefined) return {};
    return {
      cached_tokens: cachedTokens ?? sumOfAny(Object.values(tiers)),
      from_host: tiers.host === null ? null : tiers.host > 0,
      host_tokens: tiers.host,
      cache_note: tiers.storage ? `${grouped(tiers.storage)} tokens came from the storage tier` : null,
    };
  },
  stageReader: () => ({ read: (_sent, counters) => readSglang(counters) }),
};

async function serverInfo({ client, options }: Sources): Promise<z.infer<typeof infoSchema> | undefined> {
  const current = await client.get("/server_info", options);
  const reply = current.ok ? current : await client.get("/get_server_info", options);
  return reply.ok ? infoSchema.safeParse(reply.json).data : undefined;
}

export function sglangFacts(metrics: readonly Scrape[], info?: z.infer<typeof infoSchema>): Partial<KvServer> {
  const measured = levelOf(metrics, "sglang:max_total_num_tokens") || null;
  const declared = info?.max_total_num_tokens ? info.max_total_num_tokens * (info.dp_size || 1) : null;
  const hostTokens = levelOf(metrics, "sglang:hicache_host_total_tokens");
  return {
    block_tokens:
      info?.page_size ??
      reportedCount.parse(metrics[0]?.samples.find(({ name }) => name === "sglang:page_size")?.value),
    pool_tokens: measured ?? declared,
    pool_source: measured === null ? "/server_info" : "sglang:max_total_num_tokens",
    prefix_reuse: typeof info?.disable_radix_cache === "boolean" ? !info.disable_radix_cache : null,
    host_tier: hostTokens ? true : (info?.enable_hierarchical_cache ?? null),
    host_capacity_tokens: hostTokens,
  };
}

export function readSglang({ grew, restarted }: Counters): Reading {
  // Its counters do not exist until they are first raised, so on a page that was read a missing one is 0.
  const untouched = restarted === false ? 0 : null;
  const reused = grew("sglang:cached_tokens_total", { cache_source: "total" }) ?? grew("sglang:cached_tokens_total");
  const tiers = ["device", "host", "storage"].map((cache_source) =>
    grew("sglang:cached_tokens_total", { cache_source }),
  );
  const namesTiers = sumOfAny(tiers) !== null || reused === null;
  const loadedBack = grew("sglang:load_back_tokens_total", { pool: "kv" }) ?? grew("sglang:load_back_tokens_total");
  return {
    main_kv_h2d_bytes: grew("sglang:load_back_bytes_total"),
    main_kv_d2h_bytes: grew("sglang:hicache_backup_bytes_total"),
    telemetry: {
      requests: grew("sglang:num_requests_total") ?? untouched,
      prompt_tokens: grew("sglang:prompt_tokens_total") ?? untouched,
      reused_tokens: reused ?? untouched,
      // What is loaded back includes hits in storage, which only pass through the host.
      restored_tokens: namesTiers ? (tiers[1] ?? untouched) : loadedBack,
      storage_tokens: tiers[2] ?? null,
      host_evictions: grew("sglang:hicache_dropped_tokens_total", { reason: "host_pressure" }),
      preemptions: grew("sglang:num_retracted_requests_total"),
    },
  };
}

import { ENGINES } from "@lanegate/endpoint";
import type { KvServer } from "@lanegate/schema";
import { type Count, sumOfAll, sumOfAny } from "../counts.js";
import type { Counters, Scrape } from "../telemetry/metrics.js";
import { type Engine, KEEP_REASONING, type Reading } from "./engine.js";

export const vllm: Engine = {
  ...ENGINES.vllm,
  readsLog: false,
  sharesPrefix: true,
  requestFields: KEEP_REASONING,
  remedies: {
    prefixReuse: "Start vLLM with --enable-prefix-caching.",
    hostTier: "Start vLLM with --kv-offloading-size GIB, or with LMCache (and its page as --metrics-url).",
    hostSize: "Raise --kv-offloading-size",
    cachedTokens: "Start vLLM with --enable-prompt-tokens-details.",
    tiers: "Use a vLLM that counts cached tokens by source (0.32 does), or give LMCache's page as --metrics-url.",
  },
  quietMs: () => 1500,
  inspect: async ({ metrics }) => vllmFacts(metrics),
  stageReader: () => ({ read: (_sent, counters) => readVllm(counters) }),
};

const BY_SOURCE = "vllm:prompt_tokens_cached_by_source_total";
const LMCACHE_CHUNK_TOKENS = 256;

type Labels = Readonly<Record<string, string>>;

function positive(label: string | undefined): Count {
  return Number(label) > 0 ? Number(label) : null;
}

function poolOf(config: Labels): Count {
  const [blocks, blockTokens] = [positive(config.num_gpu_blocks), positive(config.block_size)];
  // Blocks times their size is far from the capacity of a model with recurrent state.
  const isHybrid = positive(config.mamba_block_size ?? config.mamba_page_size_padded) !== null;
  return positive(config.kv_cache_size_tokens) ?? (blocks && blockTokens && !isHybrid ? blocks * blockTokens : null);
}

export function vllmFacts(metrics: readonly Scrape[]): Partial<KvServer> {
  const samples = metrics.flatMap((page) => page.samples);
  const labelsOf = (series: string): Labels[] =>
    samples.filter(({ name }) => name === series).map(({ labels }) => labels);
  const configs = labelsOf("vllm:cache_config_info");
  if (configs.length === 0) return {};
  const offloadGib = sumOfAny(configs.map((config) => positive(config.kv_offloading_size)));
  const hostTokens = labelsOf("vllm:kv_offload_config_info").map((tier) => positive(tier.cpu_kv_cache_size_tokens));
  const blocks = configs.map((config) => positive(config.block_size) ?? 1);
  const simpleTiers = labelsOf("vllm:simple_kv_offload_info").filter(({ backend }) => backend === "cpu");
  hostTokens.push(...simpleTiers.map((tier) => (positive(tier.capacity_blocks) ?? 0) * Math.max(...blocks) || null));
  const hasSeries = (prefix: string): boolean => samples.some(({ name }) => name.startsWith(prefix));
  const namesHost = samples.some(
    ({ name, labels, value }) => name === BY_SOURCE && labels.source === "host" && value > 0,
  );
  const isSimple =
    simpleTiers.length > 0 || (hasSeries("vllm:simple_kv_offload_") && !hasSeries("vllm:simple_kv_offload_info"));
  return {
    block_tokens: Math.round(Math.max(...blocks, hasSeries("lmcache") ? LMCACHE_CHUNK_TOKENS : 1)),
    pool_tokens: sumOfAll(configs.map(poolOf)),
    pool_source: "vllm:cache_config_info",
    prefix_reuse: configs.every((config) => config.enable_prefix_caching !== "False"),
    host_tier: offloadGib !== null || isSimple || namesHost || hasSeries("vllm:kv_offload_") || hasSeries("lmcache"),
    host_capacity_bytes: offloadGib === null ? null : Math.round(offloadGib * 2 ** 30),
    host_capacity_tokens: sumOfAny(hostTokens),
  };
}

export function readVllm({ grew, level }: Counters): Reading {
  // Two spellings of the same bytes may stand side by side.
  const moved = (series: string, transfer_type: string): Count =>
    grew(`vllm:kv_offload_${series}_bytes_total`) ?? grew("vllm:kv_offload_total_bytes_total", { transfer_type });
  const external =
    grew("vllm:external_prefix_cache_hits_total") ??
    grew("vllm:prompt_tokens_by_source_total", { source: "external_kv_transfer" });
  const device = grew("vllm:prefix_cache_hits_total") ?? grew("vllm:gpu_prefix_cache_hits_total");
  const [loaded, stored] = [moved("load", "CPU_to_GPU"), moved("store", "GPU_to_CPU")];
  const from = (source: string): Count => grew(BY_SOURCE, { source });
  const storage = sumOfAny([from("disk"), from("p2p")]);
  // A connector that names no tier has its hits counted as unspecified.
  const named = storage && !from("external_unspecified") ? (from("host") ?? 0) : from("host") || null;
  const host = named ?? simpleHostTokens({ grew, level }, external) ?? lmcacheHostTokens({ grew, level });
  return {
    main_kv_h2d_bytes: loaded,
    main_kv_d2h_bytes: stored,
    // Transfers, and LMCache's counters above all, are reported later than the hits that caused them.
    lagging: Boolean(external) && !loaded && !host && !storage && sumOfAny([loaded, stored, host]) !== null,
    telemetry: {
      requests: grew("vllm:request_success_total"),
      prompt_tokens: grew("vllm:prompt_tokens_total"),
      reused_tokens: grew("vllm:prompt_tokens_cached_total") ?? sumOfAny([device, external]),
      restored_tokens: external === 0 && !loaded ? 0 : host,
      storage_tokens: storage ?? (level("vllm:simple_kv_offload_info", { backend: "disk" }) ? external : null),
      external_tokens: external,
      preemptions: grew("vllm:num_preemptions_total"),
      still_running: sumOfAny([level("vllm:num_requests_running"), level("vllm:num_requests_waiting")]),
    },
  };
}

/** SimpleCPUOffloadConnector counts blocks, and keeps them either in host memory or on a disk. */
function simpleHostTokens({ grew, level }: Pick<Counters, "grew" | "level">, external: Count): Count {
  const loadedBlocks = grew("vllm:simple_kv_offload_load_blocks_total");
  if (loadedBlocks === null) return null;
  return loadedBlocks > 0 && !level("vllm:simple_kv_offload_info", { backend: "disk" }) ? external : 0;
}

function lmcacheHostTokens({ grew, level }: Pick<Counters, "grew" | "level">): Count {
  // In its own process, L1 is host memory. A lookup only finds a chunk; a read loads it.
  const found = grew("lmcache_mp_lookup_hit_l1_tokens_total");
  if (found !== null) return grew("lmcache_mp_l1_read_chunks_total") ? found : 0;
  // Inside vLLM it counts hits from all its backends, so they are the host's only if no other was in use.
  const isHostOnly = !grew("lmcache:num_remote_read_bytes_total") && !level("lmcache:local_storage_usage");
  return isHostOnly && level("lmcache:local_cache_usage") ? (grew("lmcache:num_hit_tokens_total") ?? 0) : null;
}

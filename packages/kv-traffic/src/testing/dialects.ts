/** One request, as the stand-in's cache served it. */
export interface Served {
  instance: number;
  number: number;
  seed: number | undefined;
  prompt: number;
  cached: number;
  fromHost: boolean;
  captured: boolean;
}

/** How an engine tells of its cache. */
export interface Dialect {
  owner: string;
  reasoningField: "reasoning" | "reasoning_content";
  reportsZero?: boolean;
  dropsRestores?: boolean;
  tokenRoute?: string;
  startOf?(instance: number, hostTier: boolean, pool: number): (object | string)[];
  logOf?(served: Served): (object | string)[];
  tiersOf?(served: Served): object;
  metricsOf?(history: Served[], hostTier: boolean, pool: number): string;
}

export const BYTES_PER_TOKEN = 1000;

const restored = ({ cached, fromHost }: Served): number => (fromHost ? cached : 0);
const total = (history: Served[], of: (served: Served) => number): number =>
  history.reduce((sum, served) => sum + of(served), 0);
const page = (series: Record<string, number | false>): string =>
  Object.entries(series)
    .flatMap(([name, value]) => (value === false ? [] : `${name} ${value.toExponential()}\n`))
    .join("");

function ninfer(isRewritten: boolean): Dialect {
  const header = (instance: number, event: string) => ({
    artifact_type: "ninfer_serve_request_log",
    schema_version: isRewritten ? 26 : 20,
    server_instance_id: `serve-${instance}`,
    event,
  });
  return {
    owner: "ninfer",
    reasoningField: "reasoning_content",
    reportsZero: true,
    tokenRoute: "/v1/messages/count_tokens",
    startOf: (instance, hostTier, pool) => [
      {
        argv: ["ninfer-serve", "--api-key", "key-in-argv"],
        ...header(instance, "server_start"),
        engine: {
          kv_capacity: pool,
          max_context: 4000,
          max_concurrency: 4,
          log_stats_interval_ms: 10,
          context_cache: { [isRewritten ? "host_capacity_bytes" : "host_kv_capacity_bytes"]: hostTier ? 2 ** 30 : 0 },
        },
      },
    ],
    logOf(served) {
      const { instance, number, seed, prompt, cached, captured } = served;
      const path = cached === 0 ? "root" : isRewritten ? "checkpoint" : "shared_stable_prefix";
      const transfers = {
        h2d: { bytes: restored(served) * BYTES_PER_TOKEN },
        d2h: { bytes: prompt * BYTES_PER_TOKEN },
      };
      const request = {
        request_id: number,
        sampling: { seed },
        ...(isRewritten && { response_id: `reply-${instance}-${number}` }),
      };
      const result = {
        prompt_tokens: prompt,
        completion_tokens: 3,
        computed_prefill_tokens: prompt - cached,
        prefix_cache_hit_tokens: cached,
        prefix_reuse_path: path,
        finish_reason: "stop_token",
        generated_token_ids: [31337],
      };
      const context_cache = {
        captures: { completed: Number(captured) },
        selections: { [path]: 1, reused_prompt_tokens: cached },
        main_kv_transfers: transfers,
        occupancy: { device_main_kv_pages: number },
        pressure: isRewritten ? {} : { checkpoints_dropped: 0, shared_owners_evicted: 0 },
      };
      const timing = isRewritten && { first_output_timing: { context_transfers: { main_kv: transfers } } };
      return [
        { ...header(instance, "request_start"), request },
        ...(isRewritten ? [{ ...header(instance, "request_scheduling"), request }] : []),
        { ...header(instance, "request_done"), request, result, ...timing },
        { ...header(instance, "throughput"), context_cache },
      ];
    },
  };
}

function vllm(hostSeries: (loaded: number, stored: number) => Record<string, number | false>): Dialect {
  return {
    owner: "vllm",
    reasoningField: "reasoning",
    tokenRoute: "/tokenize",
    metricsOf: (history, hostTier, pool) =>
      page({
        [`vllm:cache_config_info{kv_cache_size_tokens="${pool}",kv_offloading_size="None"}`]: 1,
        'vllm:request_success_total{finished_reason="stop"}': history.length,
        "vllm:prompt_tokens_total": total(history, ({ prompt }) => prompt),
        "vllm:prefix_cache_hits_total": total(history, (served) => served.cached - restored(served)),
        "vllm:external_prefix_cache_hits_total": total(history, restored),
        ...(hostTier &&
          hostSeries(
            total(history, restored),
            total(history, ({ prompt }) => prompt),
          )),
      }),
  };
}

const LAUNCH = "slot launch_slot_: id  0 | task 1 | processing task";

/** With `afterRestore`, it finds the prefix in host memory and throws it away. */
function llama(...afterRestore: string[]): Dialect {
  return {
    owner: "llamacpp",
    reasoningField: "reasoning_content",
    reportsZero: true,
    dropsRestores: afterRestore.length > 0,
    tokenRoute: "/v1/messages/count_tokens",
    startOf: () => [
      "srv    load_model: prompt cache is enabled, size limit: 8192 MiB",
      "main: server is listening on it",
    ],
    logOf: ({ fromHost }) => [
      "srv          load:  - looking for better prompt",
      ...(fromHost ? ["srv          load:  - found better prompt", LAUNCH, ...afterRestore] : [LAUNCH]),
    ],
  };
}

export const DIALECTS = {
  ninfer: ninfer(false),
  "ninfer rewritten": ninfer(true),
  vllm: vllm((loaded, stored) => ({
    "vllm:kv_offload_load_bytes_total": loaded > 0 && loaded * BYTES_PER_TOKEN,
    "vllm:kv_offload_store_bytes_total": stored > 0 && stored * BYTES_PER_TOKEN,
    'vllm:kv_offload_total_bytes_total{transfer_type="CPU_to_GPU"}': loaded * BYTES_PER_TOKEN,
  })),
  "vllm with LMCache": vllm((loaded, stored) => ({
    "lmcache:num_hit_tokens_total": loaded,
    "lmcache:local_cache_usage": stored,
  })),
  "vllm with a disk tier": vllm((loaded) => ({
    "vllm:kv_offload_load_bytes_total": loaded * BYTES_PER_TOKEN,
    'vllm:prompt_tokens_cached_by_source_total{source="host"}': Math.min(16, loaded),
    'vllm:prompt_tokens_cached_by_source_total{source="disk"}': Math.max(0, loaded - 16),
  })),
  "vllm with its simple connector": vllm((loaded) => ({
    'vllm:simple_kv_offload_info{backend="cpu"}': 1,
    "vllm:simple_kv_offload_load_blocks_total": Math.ceil(loaded / 16),
  })),
  "llama-server": llama(),
  "llama-server with a sliding window": llama("slot update_slots: id  0 | task 1 | forcing full prompt re-processing"),
  "llama-server with a quiet log": { ...llama(), logOf: () => [LAUNCH] },
  "vllm with another connector": vllm(() => ({})),
  sglang: {
    owner: "sglang",
    reasoningField: "reasoning_content",
    tokenRoute: "/tokenize",
    tiersOf: (served) =>
      served.cached === 0
        ? {}
        : { sglext: { cached_tokens_details: { device: served.cached - restored(served), host: restored(served) } } },
    metricsOf: (history, hostTier, pool) =>
      page({
        'sglang:max_total_num_tokens{tp_rank="0"}': pool,
        'sglang:max_total_num_tokens{tp_rank="1"}': pool,
        "sglang:hicache_host_total_tokens": hostTier && 3 * pool,
        "sglang:num_requests_total": history.length || false,
        "sglang:prompt_tokens_total": total(history, ({ prompt }) => prompt) || false,
        'sglang:cached_tokens_total{cache_source="device"}':
          total(history, (served) => served.cached - restored(served)) || false,
        'sglang:cached_tokens_total{cache_source="host"}': total(history, restored) || false,
        "sglang:load_back_bytes_total": total(history, restored) * BYTES_PER_TOKEN || false,
      }),
  },
  generic: { owner: "somebody", reasoningField: "reasoning", reportsZero: true },
} satisfies Record<string, Dialect>;

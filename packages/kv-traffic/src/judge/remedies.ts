import type { KvEngine } from "@lanegate/schema";

interface Remedies {
  readonly prefixReuse: string;
  readonly hostTier: string;
  readonly hostSize: string;
  readonly cachedTokens: string;
  /** Makes it say which tier served a request. */
  readonly tiers: string;
  /** For a model that resumes only from saved states. */
  readonly savedStates?: string;
}

/** What to change in each engine's own words. */
export const REMEDIES: Readonly<Record<KvEngine, Remedies>> = {
  ninfer: {
    prefixReuse: "Start NInfer without --no-prefix-reuse.",
    hostTier: "Start NInfer with --host-kv-mib and --host-state-slots above 0 (newer builds: --host-context-mib).",
    hostSize: "Raise --host-kv-mib and --host-state-slots (newer builds: --host-context-mib)",
    cachedTokens: "NInfer always reports it, so look for a proxy that drops `usage`.",
    tiers: "Give NInfer's request log as --server-log, with --log-stats-interval-ms above 0.",
  },
  "llama-server": {
    prefixReuse: "Start llama-server without --no-cache-prompt.",
    hostTier: "Start llama-server with --cache-ram above 0.",
    hostSize: "Raise --cache-ram",
    cachedTokens: "Upgrade llama-server to a build that reports `timings.cache_n`.",
    tiers: "Check that --server-log is this server's, and raise its verbosity (-lv 4).",
    savedStates: "Start llama-server with --swa-full, or with more --ctx-checkpoints; and use --shape appended.",
  },
  vllm: {
    prefixReuse: "Start vLLM with --enable-prefix-caching.",
    hostTier: "Start vLLM with --kv-offloading-size GIB, or with LMCache (and its page as --metrics-url).",
    hostSize: "Raise --kv-offloading-size",
    cachedTokens: "Start vLLM with --enable-prompt-tokens-details.",
    tiers: "Use a vLLM that counts cached tokens by source (0.32 does), or give LMCache's page as --metrics-url.",
  },
  sglang: {
    prefixReuse: "Start SGLang without --disable-radix-cache.",
    hostTier: "Start SGLang with --enable-hierarchical-cache.",
    hostSize: "Raise --hicache-ratio or --hicache-size (with --hicache-write-policy write_through)",
    cachedTokens: "Start SGLang with --enable-cache-report.",
    tiers: "Start SGLang with --enable-metrics and --enable-cache-report.",
  },
  ollama: {
    prefixReuse: "Ollama always reuses a prefix, so look for another client that took its slot.",
    hostTier: "Ollama keeps no prompt in host memory; serve the model's GGUF with llama-server --cache-ram.",
    hostSize: "Serve the model with llama-server, and raise --cache-ram",
    cachedTokens: "Upgrade Ollama to a release that counts cached tokens; 0.24 does not.",
    tiers: "Ollama has no tier but the device, so judge it with --optional accounting,host_restore.",
  },
  generic: {
    prefixReuse: "Turn on the server's prefix cache.",
    hostTier: "Turn on the server's host cache.",
    hostSize: "Enlarge the server's host cache",
    cachedTokens:
      "Have the server report usage.prompt_tokens_details.cached_tokens (vLLM: --enable-prompt-tokens-details; " +
      "SGLang: --enable-cache-report).",
    tiers: "Name the engine with --engine, and run with its log or its metrics.",
  },
};

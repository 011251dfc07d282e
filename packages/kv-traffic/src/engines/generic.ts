import { ENGINES } from "@lanegate/endpoint";
import type { Engine } from "./engine.js";

/** Any other OpenAI-style server: usage alone, and no route or field beyond the standard ones. */
export const generic: Engine = {
  ...ENGINES.generic,
  readsLog: false,
  sharesPrefix: false,
  requestFields: {},
  remedies: {
    prefixReuse: "Turn on the server's prefix cache.",
    hostTier: "Turn on the server's host cache.",
    hostSize: "Enlarge the server's host cache",
    cachedTokens:
      "Have the server report usage.prompt_tokens_details.cached_tokens (vLLM: --enable-prompt-tokens-details; " +
      "SGLang: --enable-cache-report).",
    tiers: "Name the engine with --engine, and run with its log or its metrics.",
  },
  quietMs: () => 0,
  inspect: async () => ({}),
  stageReader: () => ({ read: () => ({ telemetry: {} }) }),
};

/** It keeps one prompt in each slot, and has no tier behind them. */
export const ollama: Engine = {
  ...generic,
  ...ENGINES.ollama,
  requestFields: { reasoning_effort: "none" },
  remedies: {
    prefixReuse: "Ollama always reuses a prefix, so look for another client that took its slot.",
    hostTier: "Ollama keeps no prompt in host memory; serve the model's GGUF with llama-server --cache-ram.",
    hostSize: "Serve the model with llama-server, and raise --cache-ram",
    cachedTokens: "Upgrade Ollama to a release that counts cached tokens; 0.24 does not.",
    tiers: "Ollama has no tier but the device, so judge it with --optional accounting,host_restore.",
  },
  inspect: async ({ server }) => ({
    pool_tokens: server.context_tokens,
    pool_source: "/api/ps: one slot",
    host_tier: false,
  }),
};

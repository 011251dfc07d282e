import { ENGINES } from "@lanegate/endpoint";
import type { Engine } from "./engine.js";

/** Any other OpenAI-style server: usage alone, and no route or field beyond the standard ones. */
export const generic: Engine = {
  ...ENGINES.generic,
  readsLog: false,
  sharesPrefix: false,
  requestFields: {},
  quietMs: () => 0,
  inspect: async () => ({}),
  stageReader: () => ({ read: () => ({ telemetry: {} }) }),
};

/** It keeps one prompt in each slot, and has no tier behind them. */
export const ollama: Engine = {
  ...generic,
  ...ENGINES.ollama,
  requestFields: { reasoning_effort: "none" },
  inspect: async ({ server }) => ({
    pool_tokens: server.context_tokens,
    pool_source: "/api/ps: one slot",
    host_tier: false,
  }),
};

import type { Engine } from "./engine.js";

/** Any other OpenAI-style server: usage alone, and no route or field beyond the standard ones. */
export const generic: Engine = {
  owner: null,
  metricsPrefix: null,
  readsLog: false,
  sharesPrefix: false,
  givesLogprobs: false,
  requestFields: {},
  quietMs: () => 0,
  inspect: async () => ({}),
  tokenize: async () => null,
  stageReader: () => ({ read: () => ({ telemetry: {} }) }),
};

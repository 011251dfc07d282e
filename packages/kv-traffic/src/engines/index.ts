import type { EngineName } from "@lanegate/endpoint";
import type { Engine } from "./engine.js";
import { generic, ollama } from "./generic.js";
import { llama } from "./llama.js";
import { ninfer } from "./ninfer.js";
import { sglang } from "./sglang.js";
import { vllm } from "./vllm.js";

export const CACHES: Readonly<Record<EngineName, Engine>> = {
  ninfer,
  "llama-server": llama,
  vllm,
  sglang,
  ollama,
  generic,
};

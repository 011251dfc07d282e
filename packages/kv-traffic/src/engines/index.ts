import type { KvEngine } from "@lanegate/schema";
import type { Engine } from "./engine.js";
import { generic } from "./generic.js";
import { llama } from "./llama.js";
import { ninfer } from "./ninfer.js";
import { sglang } from "./sglang.js";
import { vllm } from "./vllm.js";

export const ENGINES: Readonly<Record<KvEngine, Engine>> = { ninfer, "llama-server": llama, vllm, sglang, generic };

import { readFileSync } from "node:fs";
import { sharedPath } from "#testing/needs";
import { buildPayload, type RunResult } from "../assemble/build.js";

export const RUN: RunResult = {
  hfId: "example/Model-8B",
  quantization: "Q4_K_M",
  engineName: "llama.cpp",
  hardware: { hwClass: "DISCRETE_GPU", gpuName: "Intel Arc Pro B70", gpuCount: 4, vramGb: 32, cpu: "Some CPU" },
  tokensPerSecond: 196.32527314205612,
  summary: {
    official: { tok_s_out: 190, ttft_ms: 80, tok_s_prefill: null, tok_s_total: 210 },
    prompt_tokens: 112.5,
    output_tokens: 512,
  },
  provenance: { source: "campaign", formula: "99-intervals", evidenceSha256: "e".repeat(64) },
};

export const sample = (changes: Partial<RunResult> = {}) => buildPayload({ ...RUN, ...changes });

/** A leaderboard row that competes with the sample, unless changed. */
export function rival(id: string, tokSOut: number, changes: object = {}) {
  const { hfId, hardware, quantization } = RUN;
  return { id, tokSOut, batchSize: 1, model: { hfId }, hardware, engine: { quantization }, ...changes };
}

export const realPath = (name: string) => sharedPath(`corpus/localmaxxing/${name}`);
export const real = (name: string) => JSON.parse(readFileSync(realPath(name), "utf8"));

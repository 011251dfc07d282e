import type { DecodePass, DecodeRow, EndpointPlan, Leg, LegName } from "@lanegate/schema";
import { STANDARD_SUITE } from "../suite/standard.js";

/** 120 tokens at a steady rate, the first after 50 ms. */
export function row(promptId: string, tokensPerSecond: number, changes: Partial<DecodeRow> = {}): DecodeRow {
  const ids = Array.from({ length: 120 }, (_none, at) => at);
  const times = ids.map((at) => 50 + (at * 1000) / tokensPerSecond);
  const last = times.at(-1) as number;
  return {
    ...{ prompt_id: promptId, text: "abc", token_ids: ids, finish_reason: "length", streamed: true },
    ...{ prompt_tokens: 30, completion_tokens: 120, cached_tokens: 0, draft: null, reported: {} },
    ...{ chunk_ms: times, chunk_tokens: ids.map(() => 1), first_text_ms: 50, last_text_ms: last, total_ms: last + 5 },
    ...changes,
  };
}

export function pass(rows: DecodeRow[], changes: Partial<DecodePass> = {}): DecodePass {
  const server = { engine: "vllm", version: null, model: "m", context_tokens: null, random_weights: false } as const;
  return { server, rows, failure: null, counted_tokens: null, counted_draft: null, positive_control: null, ...changes };
}

export function leg(
  name: LegName,
  rate: number | ((at: number) => number),
  changes: Partial<DecodeRow> = {},
): Leg & { pass: DecodePass } {
  const rows = STANDARD_SUITE.map(({ id }, at) => row(id, typeof rate === "number" ? rate : rate(at), changes));
  return { name, startup_ms: 1000, start_failure: null, pass: pass(rows), libraries: [], repeats: [] };
}

export function plan(rules: Partial<EndpointPlan["rules"]> = {}): EndpointPlan {
  const arm = { server: {}, files: { "model.gguf": "0".repeat(64) }, libraries: {}, variables: {} };
  return {
    ...{ model: null, quantization: null, host: { cpu: "", memory_bytes: 1, os: "" } },
    ...{ control: arm, candidate: { ...arm, files: { "model.gguf": "1".repeat(64) } } },
    ...{ workload: { prompts: [...STANDARD_SUITE], max_tokens: 120, request: {} }, teacher: null },
    ...{ idle_gap_ms: 0, request_timeout_ms: 1000 },
    rules: {
      min_prompts_won: 9,
      min_cycle_saving_ms: 0.15,
      max_acceptance_drift_points: 0.1,
      within_noise: "fail",
      baseline: null,
      ...rules,
    },
  };
}

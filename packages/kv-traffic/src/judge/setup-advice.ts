import { type Gate, grouped } from "@lanegate/core";
import type { KvGateId, KvPlan, KvServer } from "@lanegate/schema";
import { REMEDIES } from "./remedies.js";

/** Why some gates did not or will not pass, and what to do about it. */
export interface KvAdvice {
  readonly id: string;
  readonly gates: KvGateId[];
  readonly why: string;
  readonly next: string;
}

export function about(gate: Gate, id: string, why: string, next: string): KvAdvice {
  return { id, gates: [gate.id as KvGateId], why, next };
}

/** The id of advice about telemetry that is not there. */
export const BLIND = "telemetry_missing";

export const REUSE_GATES: KvGateId[] = ["cached_continuation", "host_restore"];

/** What can be told from the server's set-up and the plan, before any traffic. */
export function setupAdvice(server: KvServer, plan: KvPlan): KvAdvice[] {
  return [...blindSpots(server), ...obstacles(server, plan)];
}

/** Telemetry whose lack leaves a gate unknown. */
export function* blindSpots({ engine, reads_log, metrics_urls, stats_interval_ms }: KvServer): Generator<KvAdvice> {
  const hasMetrics = metrics_urls.length > 0;
  const missing = (gates: KvGateId[], why: string, next: string): KvAdvice => ({ id: BLIND, gates, why, next });
  const both: KvGateId[] = ["accounting", "host_restore"];

  if (engine === "generic") {
    const next = "Name the engine with --engine, or settle for reuse alone with --optional accounting,host_restore.";
    yield missing(both, "The engine is not recognised, and usage alone shows neither tiers nor other clients.", next);
  } else if (engine === "ollama") {
    yield missing(both, "Ollama shows neither tiers nor other clients.", REMEDIES.ollama.tiers);
  } else if (engine === "ninfer" && !reads_log) {
    const next = "Start NInfer with --request-log-jsonl FILE, and give that file as --server-log.";
    yield missing(both, "NInfer shows captures, restores and other clients only in its request log.", next);
  } else if (engine === "ninfer" && stats_interval_ms === 0) {
    const next = "Start a current NInfer with --log-stats-interval-ms above 0.";
    yield missing(["host_restore"], "This log has no `throughput` records, which count captures and transfers.", next);
  } else if (engine === "llama-server" && !reads_log) {
    const next = "Keep its output in a file (or use --log-file), and give that file as --server-log.";
    yield missing(["host_restore"], "llama-server shows a restore only in its log.", next);
    if (!hasMetrics)
      yield missing(["accounting"], "Nothing shows other clients' requests.", "Start llama-server with --metrics.");
  } else if (engine === "vllm" && !hasMetrics) {
    yield missing(
      both,
      "vLLM's /metrics cannot be read.",
      "Start vLLM without --disable-log-stats, or give --metrics-url.",
    );
  } else if (engine === "sglang" && !hasMetrics) {
    yield missing(
      ["accounting"],
      "SGLang's /metrics cannot be read.",
      "Start SGLang with --enable-metrics, or give --metrics-url.",
    );
  }
}

function* obstacles(server: KvServer, plan: KvPlan): Generator<KvAdvice> {
  const remedies = REMEDIES[server.engine];
  const pressure = plan.pressure_requests * plan.pressure_tokens;
  if (server.prefix_reuse === false) {
    const gates: KvGateId[] = ["warm_captured", ...REUSE_GATES];
    yield { id: "prefix_reuse_off", gates, why: "Prefix reuse is switched off.", next: remedies.prefixReuse };
  }
  if (server.host_tier === false) {
    const why = "The host tier is off, so an evicted prefix is lost.";
    yield { id: "host_tier_off", gates: REUSE_GATES, why, next: remedies.hostTier };
  }
  if (server.host_capacity_tokens !== null && server.host_capacity_tokens < plan.warm_tokens + pressure) {
    const sizes = `${grouped(server.host_capacity_tokens)} tokens, and the traffic has ${grouped(plan.warm_tokens + pressure)}`;
    yield hostTierTooSmall(server.engine, `The host tier holds ${sizes}.`);
  }
  if (pressure <= plan.pool_tokens && !plan.top_up) yield pressureUnderPool(pressure, plan.pool_tokens);
}

export function hostTierTooSmall(engine: KvServer["engine"], why: string): KvAdvice {
  const next = `${REMEDIES[engine].hostSize} until it holds the warm prompt and all the pressure.`;
  return { id: "host_tier_too_small", gates: REUSE_GATES, why, next };
}

export function pressureUnderPool(tokens: number, pool: number): KvAdvice {
  return {
    id: "pressure_under_pool",
    gates: ["pressure", "host_restore"],
    why: `The pressure, ${grouped(tokens)} tokens, is under the pool of ${grouped(pool)}, so the prefix may never leave the device.`,
    next: `Send at least ${grouped(pool - tokens + 1)} more: raise --pressure-ratio or --pressure-requests, and the budget if need be.`,
  };
}

import type { Gate } from "@lanegate/core";
import type { KvAnalysis, KvAnalysisStage, KvEngine, KvReceipt, KvRun, KvTelemetry } from "@lanegate/schema";
import type { Count } from "../counts.js";
import { NO_TELEMETRY } from "../telemetry/stage.js";
import { defaultMinCached } from "./threshold.js";

/** For evidence that does not say these itself. Given for a run of Lanegate's, they replace what its plan says. */
export interface KvJudgeOptions {
  readonly poolTokens?: number | undefined;
  readonly minCachedTokens?: number | undefined;
  readonly engine?: KvEngine | undefined;
}

/** What a gate finds. It is mandatory unless it says otherwise. */
export type Finding = Pick<Gate, "verdict" | "reason"> & Partial<Pick<Gate, "observed" | "threshold" | "mandatory">>;

export type Request = Pick<KvReceipt, "id" | "prompt_tokens" | "cached_tokens"> & Partial<KvReceipt>;

export interface StageCase extends KvAnalysisStage {
  readonly name: string;
  /** The answered requests of the experiment, in the order in which they began. */
  readonly requests: readonly Request[];
  /** The client's receipts, which only Lanegate's own evidence has. */
  readonly sent: readonly KvReceipt[] | null;
  readonly telemetry: KvTelemetry;
}

/** Either kind of evidence, as the gates read it. */
export interface Case {
  readonly run: KvRun | null;
  readonly engine: KvEngine;
  readonly poolTokens: Count;
  readonly minCachedTokens: Count;
  /** Whether only one of the branches can find the prefix, because they were sent at once to separate slots. */
  readonly onlyOneCanHit: boolean;
  readonly stages: readonly StageCase[];
  stage(name: "warm" | "control" | "pressure" | "changed"): StageCase | undefined;
}

export function isRun(evidence: KvRun | KvAnalysis): evidence is KvRun {
  return "schema_version" in evidence && "plan" in evidence;
}

export function caseOf(evidence: KvRun | KvAnalysis, options: KvJudgeOptions = {}): Case {
  const run = isRun(evidence) ? evidence : null;
  const stages: StageCase[] = isRun(evidence)
    ? Object.entries(evidence.stages).map(([name, stage]) => ({
        ...stage,
        name,
        requests: stage.sent.filter(({ error }) => error === null),
      }))
    : Object.entries(evidence.stages).map(([name, stage]) => withoutReceipts(name, stage));
  const stage: Case["stage"] = (wanted) => stages.find(({ name }) => name === wanted);
  const countsCaptures = stages.some(({ captures_completed }) => captures_completed !== null);
  const engine = options.engine ?? run?.server.engine ?? (countsCaptures ? "ninfer" : "generic");
  const warmTokens = stage("warm")?.requests[0]?.prompt_tokens;
  return {
    run,
    engine,
    poolTokens: options.poolTokens ?? run?.plan.pool_tokens ?? null,
    minCachedTokens:
      options.minCachedTokens ?? run?.plan.min_cached_tokens ?? (warmTokens ? defaultMinCached(warmTokens) : null),
    onlyOneCanHit: engine === "llama-server" && run?.plan.branch_order !== "in-turn",
    stages,
    stage,
  };
}

function withoutReceipts(name: string, stage: KvAnalysisStage): StageCase {
  const order = new Map(stage.start_ids.map((id, at) => [id, at]));
  const requests = stage.done
    .toSorted((a, b) => (order.get(a.id) ?? 0) - (order.get(b.id) ?? 0))
    .map(({ id, result }) => ({
      id: `request ${id}`,
      prompt_tokens: result.prompt_tokens,
      cached_tokens: result.prefix_cache_hit_tokens,
      finish_reason: result.finish_reason,
    }));
  return { ...stage, name, requests, sent: null, telemetry: NO_TELEMETRY };
}

/** The finding of a gate whose stage is missing or was cut off. */
export function notReached({ run }: Case, stage: string): Finding {
  const reason = run?.stopped ? `the run stopped before the ${stage} stage was complete` : `there is no ${stage} stage`;
  return { verdict: "unknown", reason };
}

/** `a, b and 3 more` */
export function listed(items: readonly string[], most = 3): string {
  return items.slice(0, most).join(", ") + (items.length > most ? ` and ${items.length - most} more` : "");
}

import { type Gate, grouped } from "@lanegate/core";
import type { KvPlan, KvServer, KvTelemetry } from "@lanegate/schema";
import { type Count, sumOfAny } from "../counts.js";
import type { Remedies } from "../engines/engine.js";
import { CACHES } from "../engines/index.js";
import type { Case } from "../judge/case.js";
import { endedNormally, isRightAnswer } from "../judge/functional.js";
import { type Reuse, reuseOf } from "../judge/reuse.js";

/** What is known before any traffic. */
export interface Setup extends KvServer {
  readonly plan: KvPlan;
  readonly remedies: Remedies;
  readonly pressureTokens: number;
}

export function setupOf(server: KvServer, plan: KvPlan): Setup {
  const { remedies } = CACHES[server.engine];
  return { ...server, plan, remedies, pressureTokens: plan.pressure_requests * plan.pressure_tokens };
}

/** What a run shows about one gate that did not pass. */
export interface Clues extends Case, Reuse {
  readonly gate: Gate;
  readonly failed: boolean;
  readonly remedies: Remedies;
  readonly changed: KvTelemetry | undefined;
  readonly byNonce: boolean;
  readonly isCutOff: boolean;
  /** Whether answers were wrong where no cache was involved. */
  readonly isWrongCold: boolean;
  readonly longestBranch: number;
  /** Whether the prefix was missed even before the pressure. */
  readonly neverHits: boolean;
  readonly evictions: Count;
  readonly droppedCheckpoints: Count;
  readonly rewrite: string | null;
  readonly lacksState: boolean;
}

export function cluesOf(facts: Case, gate: Gate): Clues {
  const { run, stages, stage, engine } = facts;
  const [reuse, changed, [control]] = [reuseOf(facts), stage("changed")?.telemetry, stage("control")?.requests ?? []];
  const evictions = sumOfAny(stages.map(({ telemetry }) => telemetry.host_evictions));
  // A lost prefix is also computed afresh, for its template's header.
  const wasKept = Boolean(changed?.restores) || (!evictions && run?.server.host_tier !== false);
  return {
    ...facts,
    ...reuse,
    gate,
    failed: gate.verdict === "fail",
    remedies: CACHES[engine].remedies,
    changed,
    byNonce: run?.plan.answers !== "control",
    isCutOff: stages.some(({ requests }) => !requests.every(endedNormally)),
    isWrongCold: stages.some(({ name, sent }) => name !== "changed" && sent?.every(isRightAnswer) === false),
    longestBranch: Math.max(...reuse.branches.map(({ prompt_tokens }) => prompt_tokens ?? Infinity)),
    neverHits: (control?.cached_tokens ?? Infinity) < (facts.minCachedTokens ?? 0),
    evictions,
    droppedCheckpoints: sumOfAny([stage("pressure")?.checkpoints_dropped, stage("pressure")?.shared_owners_evicted]),
    rewrite: rewriteOf(facts),
    lacksState: changed?.stateless_prompts
      ? wasKept
      : engine === "llama-server" && reuse.missed.some(({ from_host }) => from_host),
  };
}

/** The sign, if any, that a branch does not begin with the tokens that the warm request left in the cache. */
function rewriteOf(facts: Case): string | null {
  const { run, minCachedTokens } = facts;
  const common = run?.common_prefix_tokens ?? null;
  if (common !== null && common < (minCachedTokens ?? 0))
    return `a branch shares only ${grouped(common)} tokens with the warm prompt`;
  if (run?.plan.shape === "changed-suffix") return null;

  const [warm] = facts.stage("warm")?.done ?? [];
  const branches = facts.stage("changed")?.done ?? [];
  if (branches.some((branch) => branch.preserve_thinking === false || branch.preserve_thinking_semantic_change)) {
    return "reasoning was not preserved";
  }
  const { prompt_tokens: prompt, completion_tokens: answer } = warm?.result ?? {};
  const next = branches[0]?.result.prompt_tokens;
  if (run === null || !prompt || !answer || !next || next >= prompt + answer) return null;
  return `a branch has ${grouped(next)} tokens, fewer than the ${grouped(prompt + answer)} of the warm turn and its answer`;
}

import { counted, grouped } from "@lanegate/core";
import { type Count, sumOfAny } from "../counts.js";
import { type Case, listed, type Request } from "./case.js";
import { REMEDIES } from "./remedies.js";
import { reuseOf } from "./reuse.js";
import { hostTierTooSmall, type KvAdvice, REUSE_GATES } from "./setup-advice.js";

const MOVE_THE_END = "Use --shape appended or --boundary explicit, and a longer --warm-tokens.";

export function notCapturedAdvice({ run }: Case): KvAdvice {
  const isMarked = run?.plan.boundary === "explicit";
  return {
    id: "warm_not_captured",
    gates: ["warm_captured", ...REUSE_GATES],
    why: isMarked
      ? "The warm stage captured nothing, although its boundary was marked."
      : "The warm stage captured nothing. NInfer may decline a new prefix that has no marked boundary when its catalogue is full.",
    next: isMarked
      ? "Restart NInfer to empty its catalogue, or raise --max-shared-prefixes and --host-state-slots."
      : "Mark an explicit cache boundary with --boundary explicit, which puts prompt_cache_breakpoint on the warm turn.",
  };
}

/** Why branches did not find the prefix. */
export function* missAdvice(facts: Case): Generator<KvAdvice> {
  if (facts.stage("warm")?.captures_completed === 0) {
    yield notCapturedAdvice(facts);
    return;
  }
  const { engine } = facts;
  const advice = (id: string, why: string, next: string): KvAdvice => ({ id, gates: REUSE_GATES, why, next });
  const longest = Math.max(
    ...(facts.stage("changed")?.requests ?? []).map(({ prompt_tokens }) => prompt_tokens ?? Infinity),
  );
  if (longest > 0 && longest < (facts.minCachedTokens ?? 0)) {
    const why = `No branch can reuse that much: the longest has ${grouped(longest)} tokens.`;
    yield advice("threshold_too_high", why, "Lower --min-cached-tokens, or raise --warm-tokens.");
    return;
  }
  const rewrite = rewriteOf(facts);
  const controls = facts.stage("control")?.requests ?? [];
  const neverHits = controls[0]?.cached_tokens != null && controls[0].cached_tokens < (facts.minCachedTokens ?? 0);
  const evictions = sumOfAny(facts.stages.map(({ telemetry }) => telemetry.host_evictions));
  const dropped = sumOfAny([
    facts.stage("pressure")?.checkpoints_dropped,
    facts.stage("pressure")?.shared_owners_evicted,
  ]);
  const { branches, hit, missed, notes } = reuseOf(facts);
  const competed = facts.run?.plan.branch_order !== "in-turn" && !facts.onlyOneCanHit;

  if (rewrite !== null) {
    const next =
      "Use a chat template that keeps earlier turns as they were (preserve_thinking), or end the prefix sooner with --boundary explicit.";
    yield advice("history_rewritten", `The chat template rewrote the history: ${rewrite}.`, next);
  }
  if (rewrite === null && lacksState(facts, missed, evictions)) {
    const why =
      "The prefix was kept, but the model could not resume from it: a sliding-window, hybrid or recurrent model needs a saved state where the prefix ends.";
    yield advice("no_state_at_prefix", why, REMEDIES[engine].savedStates ?? MOVE_THE_END);
    return;
  }
  if (facts.stage("changed")?.telemetry.failed_restores) {
    const why = "The prefix was found in host memory, but could not be loaded: the device's pool had no room for it.";
    yield advice("restore_failed", why, "Lower --warm-tokens or --pressure-tokens until one of each fits in the pool.");
  } else if (evictions) {
    yield hostTierTooSmall(engine, `The host tier is too small: it overflowed ${counted(evictions, "time")}.`);
  } else if (notes.length > 0) {
    yield hostTierTooSmall(engine, `The server says: ${listed(notes)}.`);
  } else if (competed && hit.length > 0 && hit[0] === branches[0]) {
    const next = "Use --branch-order in-turn; to judge llama-server's figures, give --engine llama-server.";
    yield advice("branches_compete", "The first branch found the prefix, and those sent with it did not.", next);
  }
  if (neverHits || facts.run?.plan.shape === "changed-suffix") {
    const why =
      "Recurrent and sliding-window models resume only from saved states, and there may be none where this prefix ends.";
    yield advice("no_state_at_prefix", why, MOVE_THE_END);
  }
  if (!neverHits) {
    const sign = dropped ? ` (${counted(dropped, "checkpoint")} dropped)` : "";
    const why = `The prefix did not outlast the pressure${sign}: the host tier may be off or too small.`;
    const turnOn = facts.run?.server.host_tier ? "" : `${REMEDIES[engine].hostTier} `;
    yield advice("prefix_lost", why, turnOn + hostTierTooSmall(engine, why).next);
  }
}

/** Whether branches missed a prefix that was there. A lost prefix is also computed afresh, for its template's header. */
function lacksState(facts: Case, missed: readonly Request[], evictions: Count): boolean {
  const { stateless_prompts, restores } = facts.stage("changed")?.telemetry ?? {};
  const wasKept = restores || (!evictions && facts.run?.server.host_tier !== false);
  return Boolean(
    stateless_prompts ? wasKept : facts.engine === "llama-server" && missed.some(({ from_host }) => from_host),
  );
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

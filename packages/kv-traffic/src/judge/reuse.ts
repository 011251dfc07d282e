import { counted, grouped } from "@lanegate/core";
import { sum } from "@lanegate/core/stats";
import { sumOfAll } from "../counts.js";
import { type Case, type Finding, notReached, type Request } from "./case.js";

export function warmCaptured(facts: Case): Finding {
  const { run } = facts;
  const captures = facts.stage("warm")?.captures_completed ?? null;
  if (captures === null) {
    const shouldReport = run?.server.engine === "ninfer" && run.server.reads_log && run.server.stats_interval_ms !== 0;
    const reason = shouldReport ? "the log has no counters for the warm stage" : "this server reports no captures";
    return { verdict: "unknown", mandatory: shouldReport, reason };
  }
  const reason = `the warm stage completed ${counted(captures, "capture")}`;
  return { verdict: captures > 0 ? "pass" : "fail", observed: captures, threshold: { at_least: 1 }, reason };
}

/** Only tokens that were computed take room from the warm prefix. */
export function pressure(facts: Case): Finding {
  const { poolTokens: pool } = facts;
  const stage = facts.stage("pressure");
  if (stage === undefined) return notReached(facts, "pressure");
  const prompts = sumOfAll(stage.requests.map(({ prompt_tokens }) => prompt_tokens));
  if (prompts === null) return { verdict: "unknown", reason: "the server did not report the prompts' sizes" };
  const tokens = prompts - sum(stage.requests.map(({ cached_tokens }) => cached_tokens ?? 0));
  const sent = `${grouped(tokens)} uncached tokens in ${counted(stage.requests.length, "prompt")}`;
  if (pool === null) return { verdict: "unknown", observed: tokens, reason: `${sent}, against a pool of unknown size` };

  const measured = { observed: tokens, threshold: { above: pool } };
  if (tokens <= pool && facts.run?.stopped && !facts.stage("changed"))
    return { ...measured, ...notReached(facts, "pressure") };
  const reported = facts.run?.server.pool_tokens ?? pool;
  const doubt = reported > pool ? ` that was given; the server itself reports ${grouped(reported)}` : "";
  const reason = `${sent}, ${(tokens / pool).toFixed(2)} times the pool of ${grouped(pool)}${doubt}`;
  return { ...measured, verdict: tokens > pool ? "pass" : "fail", reason };
}

/** The branches by whether they reused the prefix. One that is in neither list reported nothing. */
export interface Reuse {
  readonly branches: Request[];
  readonly hit: Request[];
  readonly missed: Request[];
  /** What the server said of the branches' use of its cache. */
  readonly notes: string[];
}

export function reuseOf(facts: Case): Reuse {
  const least = facts.minCachedTokens;
  const changed = facts.stage("changed");
  // Some servers leave out a count of 0. That reads as 0 once the same server has reported a hit, or counts none.
  const reportsHits = facts.stages.some(({ requests }) => requests.some(({ cached_tokens }) => cached_tokens));
  const unreported = reportsHits || changed?.telemetry.reused_tokens === 0 ? 0 : null;
  const branches = (changed?.requests ?? []).map((branch) => ({
    ...branch,
    cached_tokens: branch.cached_tokens ?? unreported,
  }));
  const hit = branches.filter(({ cached_tokens: cached }) => least !== null && cached !== null && cached >= least);
  const missed = branches.filter(({ cached_tokens: cached }) => least !== null && cached !== null && cached < least);
  return { branches, hit, missed, notes: [...new Set(branches.flatMap(({ cache_note }) => cache_note ?? []))] };
}

export function cachedContinuation(facts: Case): Finding {
  const { minCachedTokens: least, onlyOneCanHit } = facts;
  const { branches, hit, missed } = reuseOf(facts);
  if (least === null) return notReached(facts, "warm");
  if (branches.length === 0 || facts.run?.stopped) return notReached(facts, "changed");
  const counts = branches.map(({ cached_tokens }) => cached_tokens);
  const needed = onlyOneCanHit ? 1 : branches.length;
  const finding = (verdict: Finding["verdict"], reason: string): Finding => ({
    verdict,
    reason,
    observed: counts,
    threshold: { at_least: least, branches: needed },
  });

  if (hit.length + missed.length < branches.length) {
    const total = facts.stage("changed")?.telemetry.reused_tokens ?? null;
    if (total === null || total >= least * needed)
      return finding("unknown", "the replies carry no count of cached tokens");
    return finding("fail", `the server reused ${grouped(total)} tokens in all; each branch needs ${grouped(least)}`);
  }
  const [fewest, most] = [Math.min(...counts.map(Number)), Math.max(...counts.map(Number))];
  const range = fewest === most ? grouped(most) : `${grouped(fewest)} to ${grouped(most)}`;
  const tally = `${hit.length} of ${counted(branches.length, "branch", "branches")} reused at least ${grouped(least)} tokens (${range})`;
  if (hit.length < needed) return finding("fail", tally);
  if (onlyOneCanHit && !hit.some((branch) => beganBefore(branch, missed, branches))) {
    return finding("fail", `${tally}, but only after another branch had computed them`);
  }
  if ((facts.stage("warm")?.requests[0]?.cached_tokens ?? 0) >= least) {
    return finding("unknown", `${tally}, but so did the warm request, which should have been new to the server`);
  }
  return finding("pass", onlyOneCanHit ? `${tally}; sent at once to llama-server, only one can` : tally);
}

/** Whether a branch cannot have been warmed by one that missed. Without times, only the first to start is sure. */
function beganBefore(branch: Request, missed: readonly Request[], branches: readonly Request[]): boolean {
  const at = ({ sent_at_ms = 0 }: Request, ms: number | null | undefined): number => sent_at_ms + (ms ?? 0);
  if (branch.total_ms === undefined) return branch === branches[0];
  return missed.every((miss) => at(branch, branch.ttft_ms ?? branch.total_ms) < at(miss, miss.total_ms));
}

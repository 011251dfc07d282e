import { argument, checkArguments } from "@lanegate/core";
import { median } from "@lanegate/core/stats";
import type { KvAnalysis, KvRun } from "@lanegate/schema";
import { judgeKv } from "../judge/index.js";

/** Times to the first token. They are single requests, so they show a size and prove no speed. */
export interface RestoreTimes {
  /** Of the warm request, which computed the whole prefix. */
  readonly coldMs: number;
  /** Of the branches that came back from host memory; `null` unless some did. */
  readonly restoredMs: number | null;
  /** Of the first branch after the pressure, however it was served. */
  readonly firstBranchMs: number;
}

/** `null` for evidence without times, and where the warm request was not cold. */
export function restoreTimes(evidence: KvRun | KvAnalysis): RestoreTimes | null {
  checkArguments("restoreTimes", { evidence: [argument.map, evidence] });
  if (!("plan" in evidence)) return null;
  const { stages, plan } = evidence as KvRun;
  const [cold] = stages.warm?.sent ?? [];
  const branches = (stages.changed?.sent ?? []).filter(({ error }) => error === null);
  const [first] = branches;
  if (cold?.ttft_ms == null || first?.ttft_ms == null || (cold.cached_tokens ?? 0) >= plan.min_cached_tokens)
    return null;

  const isRestored = judgeKv(evidence).gates.some(({ id, verdict }) => id === "host_restore" && verdict === "pass");
  const named = branches.filter(({ from_host }) => from_host);
  // Where the server speaks only of the group, later branches may have found the prefix on the device.
  const restored = (named.length > 0 ? named : [first]).filter(
    ({ cached_tokens }) => (cached_tokens ?? 0) >= plan.min_cached_tokens,
  );
  const times = isRestored ? restored.flatMap(({ ttft_ms }) => ttft_ms ?? []) : [];
  return { coldMs: cold.ttft_ms, restoredMs: times.length > 0 ? median(times) : null, firstBranchMs: first.ttft_ms };
}

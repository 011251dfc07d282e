import { checkArguments, type Gate, overallVerdict, type Verdict } from "@lanegate/core";
import { type KvAnalysis, type KvGateId, type KvRun, kvAnalysisSchema, kvRunSchema } from "@lanegate/schema";
import { adviceOn, type KvAdvice } from "../advice/advice.js";
import { judgeOptions } from "../arguments.js";
import { accounting } from "./accounting.js";
import { type Case, caseOf, type Finding, isRun, type KvJudgeOptions } from "./case.js";
import { functional } from "./functional.js";
import { memory } from "./memory.js";
import { hostRestore } from "./restore.js";
import { cachedContinuation, pressure, warmCaptured } from "./reuse.js";

export interface KvJudgement {
  readonly verdict: Verdict;
  /** The verdict in one sentence. */
  readonly decision: string;
  readonly gates: Gate[];
  readonly advice: KvAdvice[];
}

const GATES: Record<KvGateId, (facts: Case) => Finding> = {
  functional,
  accounting,
  warm_captured: warmCaptured,
  pressure,
  cached_continuation: cachedContinuation,
  host_restore: hostRestore,
  memory,
};

/** The gates of a run, or of any analysis with `decision`, `stages` and `files`. It is pure. */
export function judgeKv(evidence: KvRun | KvAnalysis, options: KvJudgeOptions = {}): KvJudgement {
  const schema = isRun(Object(evidence)) ? kvRunSchema : kvAnalysisSchema.pick({ stages: true });
  checkArguments("judgeKv", { evidence: [schema, evidence], options: [judgeOptions, options] });
  const facts = caseOf(evidence, options);
  const gates = Object.entries(GATES).map(([id, find]) => gateOf(facts, id, find(facts)));
  const verdict = overallVerdict(gates);
  return { verdict, decision: decisionOf(verdict, gates), gates, advice: adviceOn(facts, gates) };
}

export function gateOf({ run }: Case, id: string, finding: Finding): Gate {
  const { verdict, mandatory = true, observed = null, threshold = null, reason } = finding;
  const isWaived = run?.plan.optional_gates.some((optional) => optional === id) ?? false;
  return { id, verdict, mandatory: mandatory && !isWaived, observed, threshold, reason };
}

/** `failed: a, b; unknown: c` */
export function openGates(gates: readonly Gate[]): string {
  const named = (label: string, wanted: Verdict): string[] => {
    const ids = gates.filter(({ verdict, mandatory }) => mandatory && verdict === wanted).map(({ id }) => id);
    return ids.length === 0 ? [] : [`${label}: ${ids.join(", ")}`];
  };
  return [...named("failed", "fail"), ...named("unknown", "unknown")].join("; ") || "no gate is mandatory";
}

function decisionOf(verdict: Verdict, gates: readonly Gate[]): string {
  const passed = (wanted: KvGateId): boolean => gates.some(({ id, verdict }) => id === wanted && verdict === "pass");
  if (verdict !== "pass") return `reuse and restore are not proven (${openGates(gates)})`;
  if (!passed("cached_continuation")) return "the mandatory gates pass, but they do not prove reuse";
  if (!passed("host_restore")) return "the prefix was reused; a restore from host memory is not proven";
  return "the prefix was evicted, restored from host memory and reused";
}

import { type Gate, overallVerdict, type Verdict, verdictOf } from "@lanegate/core";
import type { AbortCause, CheckResult, StageMode, StageSummary } from "@lanegate/schema";
import { entriesOf, type StepLog } from "../journal/history.js";
import type { EntryOf } from "../journal/journal.js";

export type Judged = EntryOf<"judged">;

/** How a step came out. What was judged decides it, so a kill after the last judgement changes nothing. */
export interface Outcome {
  readonly verdict: Verdict;
  readonly headline: string;
  readonly gates: Gate[];
  /** The stages' judgements, after that of one idle check: the one that stopped the step, or else the first. */
  readonly judged: readonly Judged[];
  /** The judgement that stopped the step. */
  readonly stopper: Judged | undefined;
  /** Why the step ended undecided. A step that is still going has the classification `in_progress`. */
  readonly abort: AbortCause | undefined;
}

const IN_PROGRESS: AbortCause = { classification: "in_progress", message: "it has not ended yet" };

export function outcomeOf(step: StepLog): Outcome {
  const all = entriesOf(step.entries, "judged");
  const stopper = all.find(({ judgement }) => overallVerdict(judgement.gates) !== "pass");
  const idle = stopper !== undefined && isIdleCheck(stopper) ? stopper : all.find(isIdleCheck);
  const judged = [...(idle === undefined ? [] : [idle]), ...all.filter((each) => !isIdleCheck(each))];
  const checks = entriesOf(step.entries, "checked").map(({ check }) => checkGate(check));
  const failedCheck = checks.find(({ verdict }) => verdict !== "pass");

  const isDecided = stopper !== undefined || failedCheck !== undefined || isComplete(step, judged);
  const abort = isDecided ? undefined : (entriesOf(step.entries, "ended")[0]?.cause ?? IN_PROGRESS);
  const own = ownGate(step, abort);
  const gates = [...checks, ...withDistinctIds(judged), ...(own === undefined ? [] : [own])];
  const headline = own?.reason ?? failedCheck?.reason ?? stopper?.judgement.headline ?? passHeadline(judged);
  return { verdict: overallVerdict(gates), headline, gates, judged, stopper, abort };
}

export function isIdleCheck({ on_behalf_of }: Judged): boolean {
  return on_behalf_of !== null;
}

export function summaryOf({ stage, mode, judgement, file }: Judged): StageSummary {
  const { gates, headline, conclusion, warnings = [], figures = {} } = judgement;
  const verdict = overallVerdict(gates);
  return { stage, mode, verdict, headline, conclusion, gates, warnings, figures, observations: file };
}

function isComplete({ start, entries }: StepLog, judged: readonly Judged[]): boolean {
  if (start.step === "freeze") return entriesOf(entries, "frozen").length > 0;
  const allJudged = (stages: readonly string[], mode: StageMode): boolean =>
    stages.every((stage) => judged.some((each) => each.stage === stage && each.mode === mode));
  if (start.step === "run") return allJudged(start.terms.stages, "run");
  return (
    allJudged(start.terms.stages, "rehearsal") && allJudged(entriesOf(entries, "planned")[0]?.smoke ?? [], "smoke")
  );
}

export function hasPassed({ exit_code, timed_out }: CheckResult): boolean {
  return exit_code === 0 && !timed_out;
}

function checkGate(check: CheckResult): Gate {
  const { name, exit_code, timed_out, log } = check;
  const passed = hasPassed(check);
  const ending = timed_out ? "ran out of time" : exit_code === null ? "was killed" : `exited with ${exit_code}`;
  const reason = passed ? `the check ${name} passed` : `the check ${name} ${ending}; its output is in ${log}`;
  return {
    id: `check.${name}`,
    verdict: verdictOf(passed),
    mandatory: true,
    observed: exit_code,
    threshold: 0,
    reason,
  };
}

/** The gate that no judge gives: that the step did not reach its end, or that it froze. */
function ownGate({ start }: StepLog, abort: AbortCause | undefined): Gate | undefined {
  const rest = { mandatory: true, threshold: null };
  if (abort !== undefined) {
    const reason = `${start.step}${abort === IN_PROGRESS ? "" : " ended early"}: ${abort.message}`;
    return { id: "completed", verdict: "unknown", ...rest, observed: abort.classification, reason };
  }
  if (start.step !== "freeze") return undefined;
  const reason = `frozen for one run: ${start.terms.stages.join(", ")}`;
  return { id: "frozen", verdict: "pass", ...rest, observed: start.terms.stages, reason };
}

function withDistinctIds(judged: readonly Judged[]): Gate[] {
  const gates: Gate[] = [];
  for (const { stage, mode, judgement } of judged) {
    const used = new Set(gates.map(({ id }) => id));
    const distinct = (id: string): string => {
      if (mode === "smoke") return `${stage}.smoke.${id}`;
      return used.has(id) ? `${stage}.${id}` : id;
    };
    gates.push(...judgement.gates.map((gate) => ({ ...gate, id: distinct(gate.id) })));
  }
  return gates;
}

/** The first stage holds the figure that the lane is about. */
function passHeadline(judged: readonly Judged[]): string {
  const [first, ...others] = judged.filter((each) => !isIdleCheck(each) && each.mode !== "smoke");
  const headline = first?.judgement.headline ?? "";
  if (others.length === 0) return headline;
  return `${headline.replace(/\.$/, "")}; ${others.map(({ stage }) => stage).join(", ")} passed too`;
}

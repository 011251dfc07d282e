import { sum } from "@lanegate/core/stats";
import type { CampaignRecord, CheckResult, JournalEntry } from "@lanegate/schema";
import { CampaignError } from "../errors.js";
import { entriesOf, type History, historyOf, type StepLog } from "../journal/history.js";
import { JOURNAL } from "../store/layout.js";
import { actionsNotPerformed, wasMeasured } from "./actions.js";
import { type Circumstances, conclusionOf, nextActionOf, rootCauseOf, statusOf } from "./classification.js";
import { type Fragment, withFragments } from "./fragments.js";
import { hasPassed, isIdleCheck, type Outcome, outcomeOf, summaryOf } from "./outcome.js";

/** The record of a journal's latest step. It is a function of the journal alone. */
export function recordOf(entries: readonly JournalEntry[]): CampaignRecord {
  const history = historyOf(entries);
  const { latest, prepare, planned, consumed } = history;
  if (latest === undefined || prepare === undefined) {
    throw new CampaignError("damaged_evidence", `${JOURNAL} does not begin with a prepare`);
  }
  const { baseline, stages: _stages, overrides: _overrides, ...terms } = prepare.start.terms;
  const { step, lanegate_version } = latest.start;
  const outcome = outcomeOf(latest);
  const rehearsal = outcomeOf(prepare);
  const notPerformed = actionsNotPerformed(entries);
  const imported = !notPerformed.includes("candidate native import");
  const refusal = outcome.abort?.classification;
  const spent = consumed !== undefined || refusal === "packet_spent";
  const mayRun = !spent && refusal !== "replacement_forbidden";
  const mayReplace = terms.replacement !== "forbid" && refusal !== "replacement_forbidden";
  const circumstances = { step, spent, imported, mayRun, mayReplace };
  const checks = entriesOf(prepare.entries, "checked").map(({ check }) => check);

  const record: CampaignRecord = {
    schema_version: 1,
    ...terms,
    ...hardwareOf(history),
    status: statusOf(outcome, circumstances),
    approved_record_unchanged: baseline ?? undefined,
    candidate: {
      ...Object.fromEntries(Object.entries(planned?.sources ?? {}).map(([name, { commit }]) => [name, commit])),
      imported,
      device_primitive_executed: !notPerformed.includes("candidate primitive"),
      measured: wasMeasured(entries),
    },
    authorization: authorizationOf(history, circumstances),
    ...(step === "run" ? runKeysOf(latest, outcome, circumstances) : {}),
    root_cause: rootCauseOf(outcome),
    actions_not_performed: notPerformed,
    next_action: nextActionOf(outcome, circumstances),
    lanegate_version,
    step,
    verdict: outcome.verdict,
    headline: outcome.headline,
    packet_spent: circumstances.spent,
    gates: outcome.gates,
    warnings: warningsOf(history, step === "freeze" ? rehearsal : outcome),
    stages: outcome.judged.map(summaryOf),
    ...coverageOf(latest, outcome),
    cards: planned?.cards ?? [],
    candidates: planned?.candidates ?? [],
    sources: planned?.sources ?? {},
    checks,
    rehearsal: rehearsalOf(history, rehearsal),
    ...disclosuresOf(entries, history),
    journal_sha256: (entries.at(-1) ?? latest.start).sha256,
  };
  const fragments = [...checks.map(toolingOf), ...fragmentsOf(rehearsal, step === "prepare")];
  const filled = withFragments(record, step === "run" ? [...fragments, ...fragmentsOf(outcome, true)] : fragments);
  if (filled.authorization && filled.fixture) filled.authorization.fixture_sha256 = filled.fixture.manifest_sha256;
  return filled;
}

function hardwareOf({ planned }: History): Pick<CampaignRecord, "gpu_count" | "hardware"> {
  const gpus = planned?.cards.filter(({ kind }) => kind !== "cpu");
  const names = (gpus?.length ? gpus : (planned?.cards ?? [])).map(({ name }) => name);
  return { gpu_count: gpus?.length ?? null, hardware: [...new Set(names)].join(", ") || null };
}

function authorizationOf({ frozen }: History, { mayRun }: Circumstances): CampaignRecord["authorization"] {
  if (frozen === undefined) return undefined;
  const { path, sha256 } = frozen.packet;
  return {
    packet_path: path,
    packet_sha256: sha256,
    campaigns_authorized: 1,
    retry_authorized: mayRun,
  };
}

function runKeysOf(run: StepLog, outcome: Outcome, at: Circumstances): Pick<CampaignRecord, "execution" | "decision"> {
  const started = entriesOf(run.entries, "stage_started").length > 0;
  const failure = {
    failure_artifact: outcome.stopper?.file.path,
    failure_artifact_sha256: outcome.stopper?.file.sha256,
    failure_status: started ? "component_stopped_in_runner" : "component_failed_stop_before_runner",
    failure_message: outcome.headline || undefined,
  };
  return {
    execution: {
      observed_local: run.start.local_time,
      campaign_root_created: started,
      runner_started: started,
      ...(outcome.verdict === "pass" ? {} : failure),
    },
    decision: {
      rerun_allowed: at.mayRun,
      replacement_packet_allowed: at.mayRun || at.mayReplace,
      component_conclusion: conclusionOf(outcome),
      next_action: nextActionOf(outcome, at),
    },
  };
}

function coverageOf(step: StepLog, { judged }: Outcome): Pick<CampaignRecord, "stage_cut_short" | "stages_not_run"> {
  const begun = entriesOf(step.entries, "stage_started");
  const cut = begun.find(({ stage, mode }) => !judged.some((each) => each.stage === stage && each.mode === mode));
  const kept = entriesOf(step.entries, "kept").filter(({ seq }) => seq > (cut?.seq ?? 0));
  return {
    stage_cut_short: cut === undefined ? null : { stage: cut.stage, kept: kept.map(({ name }) => name) },
    stages_not_run: step.start.terms.stages.filter((name) => !begun.some(({ stage }) => stage === name)),
  };
}

function warningsOf({ planned }: History, { judged }: Outcome): string[] {
  const dirty = Object.entries(planned?.sources ?? {}).filter(([, { clean }]) => !clean);
  const fromJudges = new Set(judged.flatMap(({ judgement }) => judgement.warnings ?? []));
  return [...dirty.map(([name]) => `the source tree ${name} has uncommitted changes`), ...fromJudges];
}

function rehearsalOf({ steps, planned }: History, { judged, verdict }: Outcome): CampaignRecord["rehearsal"] {
  const stages = judged.filter((each) => !isIdleCheck(each));
  const stagesMs = stages.map(({ mode, judgement }) => (mode === "rehearsal" ? (judgement.run_estimate_ms ?? 0) : 0));
  return {
    attempts: steps.filter(({ start }) => start.step === "prepare").length,
    run_estimate_ms: verdict === "pass" ? (planned?.idle_window_ms ?? 0) + sum(stagesMs) : null,
    stages: stages.map(summaryOf),
  };
}

function disclosuresOf(
  entries: readonly JournalEntry[],
  { steps, prepare }: History,
): Pick<CampaignRecord, "smoke_starts" | "earlier_attempts" | "unspent_runs"> {
  const smokes = entriesOf(entries, "performing").filter(
    ({ mode, actions }) => mode !== "run" && actions.includes("candidate native import"),
  );
  const earlierRuns = steps.slice(0, -1).filter(({ start }) => start.step === "run");
  return {
    smoke_starts: smokes.map(({ at, stage }) => ({ at, stage })),
    earlier_attempts: entriesOf(entries.slice(prepare?.start.seq), "disclosed").at(-1)?.attempts ?? [],
    unspent_runs: earlierRuns.map((run) => ({ at: run.start.at, headline: outcomeOf(run).headline })),
  };
}

/** As the labs write it: `ruff_passed: true`, and `fixture_tests_passed: 16`. */
function toolingOf(check: CheckResult): Fragment {
  const { name, tests_passed } = check;
  const passed = hasPassed(check);
  const value = passed && name.endsWith("tests") ? (tests_passed ?? true) : passed;
  return { from: `the check ${name}`, key: "tooling", value: { [`${name}_passed`]: value } };
}

/** `execution` belongs to a run alone, and `root_cause` to the judgement that stopped the latest step. */
function fragmentsOf({ judged, stopper }: Outcome, isLatest: boolean): Fragment[] {
  return judged.flatMap((each) =>
    Object.entries(each.judgement.record ?? {})
      .filter(([key]) => key !== "execution" || each.mode === "run")
      .filter(([key]) => key !== "root_cause" || (isLatest && each === stopper))
      .map(([key, value]) => ({ from: each.stage, key, value })),
  );
}

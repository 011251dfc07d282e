import type { Block } from "@lanegate/core";
import { argument, checkArguments, overallVerdict, type Verdict, type WorkOptions } from "@lanegate/core";
import { type CampaignPlan, campaignPlanSchema, type JournalEntry, type StageMode } from "@lanegate/schema";
import { harnessArgument, widerOptionsArgument } from "../arguments.js";
import { entriesOf, historyOf } from "../journal/history.js";
import type { LedgerOptions } from "../ledger/ledger.js";
import { findWorkDir } from "../load.js";
import { absentJudge, judgeNamed, phaseNamed, readExhibit } from "../stage/judging.js";
import type { Judge, StageResult } from "../stage/stage.js";
import type { Harness } from "../steps/setting.js";
import { readSealed } from "../store/sealed-files.js";
import { absentStages } from "../verify/judgements.js";
import { refuseUnlessIntact } from "../verify/verify.js";
import { type CampaignStatus, settledJournal, statusOf } from "./status.js";

export interface StageEvidence extends StageResult {
  readonly name: string;
  readonly mode: StageMode;
  readonly verdict: Verdict;
}

export interface CampaignEvidence extends CampaignStatus {
  readonly packetSha256: string | null;
  /** The head of the journal, which binds all evidence and the record. */
  readonly journalSha256: string;
  readonly journal: readonly JournalEntry[];
  /** Each phase's plan, and all identities. `null` if `prepare` did not get that far. */
  readonly plan: CampaignPlan | null;
  /** Of the latest `prepare`, and of the latest `run` after it. */
  readonly stages: readonly StageEvidence[];
  readonly idleChecks: readonly StageEvidence[];
  /** Stages that were not given, so that their evidence is as stored, and their gates cannot be recomputed. */
  readonly absentStages?: readonly string[];
  /** What a stage's own `report` makes of its run, if it has one. */
  reportOf?(stage: string): readonly Block[] | undefined;
  /** A stage's result under its own types: that of the run, unless `mode` says otherwise. */
  resultOf<Plan, Observations>(
    stage: Judge<Plan, Observations>,
    mode?: StageMode,
  ): StageResult<Plan, Observations> | undefined;
}

export interface ReadOptions extends WorkOptions, LedgerOptions {
  /** Throw `not_intact` if `verify` would fail the directory. A step that is still running is no failure. */
  readonly verify?: boolean;
}

/** Reads a work directory whole, once a dead step is classified. Each file that it reads is checked against its seal. */
export async function read(path: string, harness: Harness, options: ReadOptions = {}): Promise<CampaignEvidence> {
  checkArguments("read", {
    path: [argument.path, path],
    harness: [harnessArgument, harness],
    options: [widerOptionsArgument, options],
  });
  const dir = findWorkDir(path);
  const settled = await settledJournal(dir, options);
  if (options.verify) await refuseUnlessIntact(dir, harness, settled.entries, options);
  const status = await statusOf(dir, settled);
  const { prepare, planned, frozen, latest } = historyOf(settled.entries);
  const plan = planned === undefined ? null : await readSealed(dir, planned.file, campaignPlanSchema);

  const stages: StageEvidence[] = [];
  const idleChecks: StageEvidence[] = [];
  const entries = [prepare, latest === prepare ? undefined : latest].flatMap((step) => step?.entries ?? []);
  for (const { stage: name, mode, file, judgement, on_behalf_of } of entriesOf(entries, "judged")) {
    if (plan === null) break;
    const phase = phaseNamed(plan, name);
    const judge = judgeNamed([harness.idleCheck, ...harness.stages, absentJudge(phase, judgement)], phase);
    const seen = await readExhibit(dir, judge, { phase, mode, file });
    const evidence = { name, mode, verdict: overallVerdict(judgement.gates), judgement, ...seen };
    (on_behalf_of === null ? stages : idleChecks).push(evidence);
  }
  return {
    ...status,
    packetSha256: frozen?.packet.sha256 ?? null,
    journalSha256: settled.entries.at(-1)?.sha256 ?? status.record.journal_sha256,
    journal: settled.entries,
    plan,
    stages,
    idleChecks,
    absentStages: absentStages(harness, settled.entries),
    reportOf(stage) {
      const result = stages.find(({ name, mode }) => name === stage && mode === "run");
      return result && harness.stages.find(({ name }) => name === stage)?.report?.(result);
    },
    resultOf: <Plan, Observations>({ name }: Judge<Plan, Observations>, mode: StageMode = "run") =>
      [...stages, ...idleChecks].find((each) => each.name === name && each.mode === mode) as
        | StageResult<Plan, Observations>
        | undefined,
  };
}

import {
  type CampaignPhase,
  type CampaignPlan,
  type Judgement,
  judgementSchema,
  observationsFileSchema,
  type SealedFile,
  type StageMode,
} from "@lanegate/schema";
import { z } from "zod";
import { CampaignError } from "../errors.js";
import { readSealed } from "../store/sealed-files.js";
import { checkStored, newerFormat } from "../store/stored-json.js";
import type { Judge, JudgeContext, StageResult } from "./stage.js";

/** Where a judge's input is stored. */
export interface Exhibit {
  readonly phase: CampaignPhase;
  readonly mode: StageMode;
  readonly file: SealedFile;
}

/** The results of one step in one mode so far, by stage. */
export type Results = ReadonlyMap<string, StageResult>;

export function resultIn(results: Results): JudgeContext["resultOf"] {
  return <Plan, Observations>({ name }: Judge<Plan, Observations>) => {
    const result = results.get(name);
    if (result === undefined) throw new Error(`the ${name} stage has no result yet`);
    return result as StageResult<Plan, Observations>;
  };
}

export function judgeNamed<Each extends Judge>(judges: readonly Each[], phase: CampaignPhase): Each {
  const judge = judges.find(({ name }) => name === phase.stage);
  if (judge === undefined) {
    throw new CampaignError("newer_format", `this release does not know the stage ${phase.stage}; upgrade Lanegate`);
  }
  if (phase.judge_version > judge.judgeVersion) {
    throw newerFormat(`the ${phase.stage} judge has version ${phase.judge_version}`, judge.judgeVersion);
  }
  return judge;
}

/** Stands in for a stage that was not given, so that its evidence can be read. Its code is never looked for. */
export function absentJudge({ stage, judge_version }: CampaignPhase, stored: Judgement): Judge {
  const asStored = z.unknown();
  return {
    name: stage,
    judgeVersion: judge_version,
    planSchema: asStored,
    observationsSchema: asStored,
    judge: () => stored,
  };
}

export function planOf<Plan>(judge: Judge<Plan>, phase: CampaignPhase): Plan {
  return checkStored(judge.planSchema, phase.plan, `the ${phase.stage} plan`);
}

export async function readExhibit(
  dir: string,
  judge: Judge,
  exhibit: Exhibit,
): Promise<Omit<StageResult, "judgement">> {
  const { observations } = await readSealed(dir, exhibit.file, observationsFileSchema);
  return {
    plan: planOf(judge, exhibit.phase),
    observations: checkStored(judge.observationsSchema, observations, exhibit.file.path),
  };
}

/** The one way to a judgement, for `run` and `verify` alike: from the stored bytes. */
export async function judgeExhibit(
  dir: string,
  judge: Judge,
  exhibit: Exhibit,
  earlier: Results,
): Promise<StageResult> {
  const { plan, observations } = await readExhibit(dir, judge, exhibit);
  const { mode, file: artifact, phase } = exhibit;
  const judged = judge.judge(plan, observations, {
    mode,
    artifact,
    version: phase.judge_version,
    resultOf: resultIn(earlier),
  });
  // As it will be stored, so that a figure which is not finite becomes null and costs no run.
  const judgement: Judgement = judgementSchema.parse(JSON.parse(JSON.stringify(judged)));
  return { plan, observations, judgement };
}

export function phaseNamed({ idle_check, stages }: CampaignPlan, name: string): CampaignPhase {
  const phase = [idle_check, ...stages].find(({ stage }) => stage === name);
  if (phase === undefined) throw new CampaignError("damaged_evidence", `the plan has no stage ${name}`);
  return phase;
}

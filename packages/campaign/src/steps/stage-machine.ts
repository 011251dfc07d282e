import { join } from "node:path";
import { overallVerdict } from "@lanegate/core";
import { makeFolder } from "@lanegate/host";
import {
  CAMPAIGN_FORMAT_VERSION,
  type CampaignPhase,
  type CampaignPlan,
  type Judgement,
  type SealedFile,
  type StageMode,
} from "@lanegate/schema";
import { CampaignError } from "../errors.js";
import { entriesOf, historyOf } from "../journal/history.js";
import { isIdleCheck } from "../record/outcome.js";
import type { IdleRequest } from "../stage/idle-request.js";
import { judgeExhibit, judgeNamed, planOf, resultIn } from "../stage/judging.js";
import type { Judge, StageResult } from "../stage/stage.js";
import { writeSealed } from "../store/sealed-files.js";
import { sealFolder } from "../work-dir/ending.js";
import { contextOf, withSection } from "./setting.js";
import { stageCalls } from "./stage-calls.js";
import type { Step } from "./step.js";

/** One pass over a campaign's stages. The hooks are where a run differs from a rehearsal. */
export interface Pass {
  readonly mode: StageMode;
  readonly phases: readonly CampaignPhase[];
  /** After the cards were found idle for the stage, and before it begins. */
  beforeStage?(phase: CampaignPhase): Promise<void>;
  beforeCandidate(phase: CampaignPhase): Promise<void>;
  /** Before the judgement is journalled. */
  onJudged?(phase: CampaignPhase, judgement: Judgement): Promise<void>;
}

interface Machine {
  readonly step: Step;
  readonly plan: CampaignPlan;
  readonly pass: Pass;
  readonly results: Map<string, StageResult>;
}

/** Observes and judges each stage in turn, until one does not pass. It tells whether all did. */
export async function runStages(step: Step, plan: CampaignPlan, pass: Pass): Promise<boolean> {
  const machine = { step, plan, pass, results: new Map<string, StageResult>() };
  for (const [at, phase] of pass.phases.entries()) {
    const windowMs = pass.mode === "run" && at === 0 ? plan.idle_window_ms : 0;
    if (!passes(await checkIdle(machine, phase, { windowMs }))) return false;
    await pass.beforeStage?.(phase);
    if (!passes(await runStage(machine, phase))) return false;
  }
  return true;
}

function passes({ gates }: Judgement): boolean {
  return overallVerdict(gates) === "pass";
}

async function runStage(machine: Machine, phase: CampaignPhase): Promise<Judgement> {
  const { step, pass, results } = machine;
  const { stage: name } = phase;
  const stage = judgeNamed(step.stages, phase);
  const folder = `${step.folder}/${pass.mode === "run" ? name : `${name}-${pass.mode}`}`;
  step.signal.throwIfAborted();
  step.journal.append({ event: "stage_started", stage: name, mode: pass.mode });
  makeFolder(join(step.dir, folder));

  const { calls, faults } = stageCalls(
    step,
    { stage: name, mode: pass.mode },
    {
      beforeCandidate: () => pass.beforeCandidate(phase),
      async requireIdle(request = {}) {
        const judgement = await checkIdle(machine, phase, request);
        if (!passes(judgement)) throw new CampaignError("cards_not_idle", judgement.headline);
      },
    },
  );
  const places = { ...contextOf(step, machine.plan.built_dir), evidenceDir: join(step.dir, folder) };
  const context = { ...places, ...calls, mode: pass.mode, resultOf: resultIn(results) };
  const observations = await stage.observe(planOf(stage, phase), withSection(context, name));
  const { result, file } = await storeAndJudge(machine, stage, phase, folder, observations, faults);
  await pass.onJudged?.(phase, result.judgement);
  const { judgement } = result;
  step.journal.append({ event: "judged", stage: name, mode: pass.mode, on_behalf_of: null, file, judgement });
  await sealFolder(step.dir, step.journal, folder);
  results.set(name, result);
  return judgement;
}

async function checkIdle(machine: Machine, phase: CampaignPhase, asked: Partial<IdleRequest>): Promise<Judgement> {
  const { step, plan, pass } = machine;
  const { idleCheck } = step.harness;
  const request: IdleRequest = {
    cards: phase.cards,
    windowMs: asked.windowMs ?? 0,
    // Even the first look follows processes of ours: planning and identifying may open the cards.
    settle: asked.serverPids === undefined,
    serverUrl: phase.server_url ?? undefined,
    serverPids: asked.serverPids,
  };
  const context = { ...contextOf(step, plan.built_dir), mode: pass.mode };
  const observations = await idleCheck.observe(planOf(idleCheck, plan.idle_check), request, context);
  const count = entriesOf(historyOf(step.journal.entries).latest?.entries, "judged").filter(isIdleCheck).length;
  const name = `${step.folder}/${idleCheck.name}-${count + 1}`;
  const { result, file } = await storeAndJudge(machine, idleCheck, plan.idle_check, name, observations, []);
  const { judgement } = result;
  const stage = idleCheck.name;
  step.journal.append({ event: "judged", stage, mode: pass.mode, on_behalf_of: phase.stage, file, judgement });
  return judgement;
}

/** What was seen is kept in any case. It is not judged after an abort or a fault, which it may be the effect of. */
async function storeAndJudge(
  { step, pass: { mode }, results }: Machine,
  judge: Judge,
  phase: CampaignPhase,
  name: string,
  observations: unknown,
  faults: readonly unknown[],
): Promise<{ result: StageResult; file: SealedFile }> {
  const stored = { schema_version: CAMPAIGN_FORMAT_VERSION, stage: phase.stage, mode, observations };
  const file = await writeSealed(step.dir, `${name}.json`, `${JSON.stringify(stored)}\n`);
  step.signal.throwIfAborted();
  if (faults.length > 0) throw faults[0];
  return { file, result: await judgeExhibit(step.dir, judge, { phase, mode, file }, results) };
}

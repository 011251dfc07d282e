import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { JsonValue } from "@lanegate/core";
import { makeFolder } from "@lanegate/host";
import {
  CAMPAIGN_FORMAT_VERSION,
  type CampaignCandidate,
  type CampaignCard,
  type CampaignPhase,
  type CampaignPlan,
  campaignPlanSchema,
} from "@lanegate/schema";
import { sharedIdentities } from "../identity/drift.js";
import { isClean, readSourceTrees } from "../identity/sources.js";
import { planOf } from "../stage/judging.js";
import type { Judge, PlanContext, Planned, Stage, StageContext } from "../stage/stage.js";
import { listFiles, readSealed, sealFiles, writeSealed } from "../store/sealed-files.js";
import { storedText } from "../store/stored-json.js";
import { contextOf, withSection } from "./setting.js";
import type { Step } from "./step.js";

/** Stage 0: has every stage plan and build, then seals the plan with the identities that it was made under. */
export async function planCampaign(step: Step, smoke: readonly string[]): Promise<CampaignPlan> {
  const { dir, journal, folder, harness } = step;
  const built_dir = `${folder}/built`;
  const context = contextOf(step, built_dir);
  makeFolder(context.builtDir);
  const isNewCache = makeFolder(context.cacheDir);
  if (isNewCache) await writeFile(join(context.cacheDir, ".gitignore"), "*\n");
  const trees = await readSourceTrees(step, dir);

  const phases: CampaignPhase[] = [];
  const named = new Set<CampaignPhase>();
  for (const stage of step.stages) {
    const planned = await stage.plan(withSection(planContext(context, phases), stage.name));
    const phase = await phaseOf(stage, planned, context);
    phases.push(phase);
    if (planned.cards !== undefined) named.add(phase);
  }
  const idle = await harness.idleCheck.plan(context, cardsOf(phases));
  const idle_check = await phaseOf(harness.idleCheck, { plan: idle.plan, candidate: null }, context);
  const stages = phases.map((phase) => (named.has(phase) ? phase : { ...phase, cards: [...idle.cards] }));

  const built = await sealFiles(dir, await listFiles(dir, built_dir));
  if (built.length > 0) journal.append({ event: "sealed", files: built });
  const shared = { identities: sharedIdentities(step, trees), built_dir, built, idle_window_ms: idle.windowMs };
  const text = storedText({ schema_version: CAMPAIGN_FORMAT_VERSION, ...shared, idle_check, stages });
  const file = await writeSealed(dir, `${folder}/plan.json`, text);
  const plan = await readSealed(dir, file, campaignPlanSchema);
  journal.append({
    event: "planned",
    file,
    cards: cardsOf(stages),
    candidates: candidatesOf(plan),
    sources: Object.fromEntries(
      [...trees].map(([name, tree]) => [name, { commit: tree.commit, clean: isClean(tree) }]),
    ),
    idle_window_ms: idle.windowMs,
    smoke: [...smoke],
  });
  return plan;
}

export function cardsOf(phases: readonly CampaignPhase[]): CampaignCard[] {
  return [...new Map(phases.flatMap(({ cards }) => cards.map((card) => [card.id, card] as const))).values()];
}

export function candidatesOf({ stages }: CampaignPlan): CampaignCandidate[] {
  const all = stages.flatMap(({ candidate }) => candidate ?? []);
  return all.filter(({ sha256 }, at) => all.findIndex((each) => each.sha256 === sha256) === at);
}

function planContext(context: StageContext, earlier: readonly CampaignPhase[]): PlanContext {
  return {
    ...context,
    planOf<Plan>(stage: Judge<Plan>): Plan {
      const phase = earlier.find((each) => each.stage === stage.name);
      if (phase === undefined) throw new Error(`the ${stage.name} stage has no plan yet`);
      return planOf(stage, phase);
    },
  };
}

async function phaseOf(
  stage: Judge & Pick<Stage, "identify">,
  { plan, candidate, cards = [], serverUrl }: Planned<unknown>,
  context: StageContext,
): Promise<CampaignPhase> {
  context.signal.throwIfAborted();
  const phase = {
    stage: stage.name,
    judge_version: stage.judgeVersion,
    candidate,
    cards: [...cards],
    // The idle check needs only the address, and the rest may hold a key.
    server_url: serverUrl === undefined ? null : new URL(serverUrl).origin,
    identities: {},
    plan: JSON.parse(JSON.stringify(plan)) as JsonValue,
  };
  return { ...phase, identities: await stage.identify(planOf(stage, phase), withSection(context, stage.name)) };
}

import { argument, checkArguments } from "@lanegate/core";
import { harnessArgument, optionsArgument } from "../arguments.js";
import { CampaignError } from "../errors.js";
import { refuseChangedBuilds } from "../identity/drift.js";
import { disclose, earlierAttempts, refuseReplacement } from "../ledger/earlier-attempts.js";
import { withCards } from "../locks/cards.js";
import { withUnspentWorkDir } from "../work-dir/open.js";
import type { CampaignStatus } from "../work-dir/status.js";
import { runChecks } from "./checks.js";
import { candidatesOf, cardsOf, planCampaign } from "./plan.js";
import { type CampaignOptions, type Harness, settingOf } from "./setting.js";
import { runStages } from "./stage-machine.js";
import { performStep, type Step } from "./step.js";

export interface PrepareOptions extends CampaignOptions {
  /** After the rehearsal, start the candidate once on throwaway input. The record discloses it. */
  readonly smoke?: boolean;
}

/** Runs the user's checks, plans every stage, and rehearses each with the control in both arms. It can be repeated. */
export async function prepare(file: string, harness: Harness, options: PrepareOptions = {}): Promise<CampaignStatus> {
  checkArguments("prepare", {
    file: [argument.path, file],
    harness: [harnessArgument, harness],
    options: [optionsArgument, options],
  });
  const setting = await settingOf(file, harness, options);
  const smoke = setting.stages
    .filter((stage) => stage.smokes && (options.smoke || stage.smokesUnasked?.(setting.campaign)))
    .map(({ name }) => name);
  if (options.smoke && smoke.length === 0) {
    throw new CampaignError("bad_option", "a smoke test was asked for, but no stage here has a candidate to start");
  }
  return withUnspentWorkDir(setting.dir, options, (journal) =>
    performStep("prepare", setting, journal, (step) => rehearse(step, smoke)),
  );
}

async function rehearse(step: Step, smoke: readonly string[]): Promise<void> {
  if (!(await runChecks(step))) return;
  const plan = await planCampaign(step, smoke);
  const attempts = await earlierAttempts(step, candidatesOf(plan));
  disclose(step.journal, attempts);
  refuseReplacement(step, attempts);

  await withCards(cardsOf(plan.stages), async () => {
    const refuse = (): Promise<never> =>
      Promise.reject(new Error("a stage tried to load the candidate in a rehearsal"));
    if (!(await runStages(step, plan, { mode: "rehearsal", phases: plan.stages, beforeCandidate: refuse }))) return;
    const phases = plan.stages.filter(({ stage }) => smoke.includes(stage));
    await runStages(step, plan, { mode: "smoke", phases, beforeCandidate: () => refuseChangedBuilds(step, plan) });
  });
}

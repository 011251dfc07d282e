import { arch, release, type } from "node:os";
import { LanegateError } from "@lanegate/core";
import type { CampaignPhase, CampaignPlan, Identities } from "@lanegate/schema";
import { CampaignError } from "../errors.js";
import { planOf } from "../stage/judging.js";
import { contextOf, type Setting, withSection } from "../steps/setting.js";
import { sealFaults } from "../store/sealed-files.js";
import { campaignIdentities, environmentIdentities } from "./settings.js";
import { readSourceTrees, type SourceTree, sourceIdentities } from "./sources.js";

const MAX_CHANGES_SHOWN = 20;

/** What all phases are bound to, as it is now. */
export function sharedIdentities(setting: Setting, trees: ReadonlyMap<string, SourceTree>): Identities {
  const { harness, stages, campaign } = setting;
  return {
    "Lanegate version": harness.version,
    "Node version": process.version,
    system: `${type()} ${release()} ${arch()}`,
    ...Object.fromEntries([harness.idleCheck, ...stages].map((each) => [`${each.name} judge`, each.judgeVersion])),
    ...campaignIdentities(campaign),
    ...environmentIdentities(process.env),
    ...sourceIdentities(trees),
  };
}

/** Throws, naming each change, unless all that the plan binds is as it was. */
export async function refuseDrift(setting: Setting, plan: CampaignPlan): Promise<void> {
  setting.onProgress({ task: "checking that nothing has changed" });
  const trees = await readSourceTrees(setting, setting.dir);
  const changes = differences(plan.identities, sharedIdentities(setting, trees));
  changes.push(...(await builtFaults(setting, plan)));
  for (const phase of [plan.idle_check, ...plan.stages]) {
    const found = await phaseChanges(setting, plan, phase).catch((error: unknown) => {
      // A stage may well stumble over a change that has been found already.
      if (changes.length === 0) throw error;
      return [];
    });
    changes.push(...found);
  }
  refuse(changes);
}

/** Once the packet is spent only what the stage itself uses may stop it, and not a stray file in a source tree. */
export async function refuseStageDrift(setting: Setting, plan: CampaignPlan, phase: CampaignPhase): Promise<void> {
  refuse([...(await builtFaults(setting, plan)), ...(await phaseChanges(setting, plan, phase))]);
}

export async function refuseChangedBuilds(setting: Setting, plan: CampaignPlan): Promise<void> {
  refuse(await builtFaults(setting, plan));
}

function builtFaults({ dir }: Setting, plan: CampaignPlan): Promise<string[]> {
  return sealFaults(dir, [plan.built_dir], plan.built);
}

async function phaseChanges(setting: Setting, plan: CampaignPlan, phase: CampaignPhase): Promise<string[]> {
  const stage = [setting.harness.idleCheck, ...setting.stages].find(({ name }) => name === phase.stage);
  const named = (changes: string[]): string[] => changes.map((change) => `${phase.stage}: ${change}`);
  if (stage === undefined) return named(["the stage is gone"]);
  try {
    const context = withSection(contextOf(setting, plan.built_dir), stage.name);
    const now = await stage.identify(planOf(stage, phase), context);
    return named(differences(phase.identities, now));
  } catch (error) {
    // What was there for the rehearsal and cannot be read now has changed.
    if (error instanceof LanegateError && error.kind === "input") return named([error.message]);
    throw error;
  }
}

function differences(then: Identities, now: Identities): string[] {
  const names = [...new Set([...Object.keys(then), ...Object.keys(now)])];
  const changed = names.filter((name) => then[name] !== now[name]);
  return changed.map((name) => `${name} was ${shown(then[name])}, and is ${shown(now[name])}`);
}

function shown(value: Identities[string] | undefined): string {
  if (value === undefined) return "absent";
  return typeof value === "string"
    ? value.replace(/\b([0-9a-f]{12})[0-9a-f]{28,}\b/g, "$1…") || "empty"
    : String(value);
}

function refuse(changes: readonly string[]): void {
  if (changes.length === 0) return;
  const lines = changes.slice(0, MAX_CHANGES_SHOWN);
  if (changes.length > lines.length) lines.push(`and ${changes.length - lines.length} more`);
  throw new CampaignError("drift", ["changed since the rehearsal:", ...lines].join("\n  "));
}

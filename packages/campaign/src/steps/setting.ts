import { existsSync } from "node:fs";
import { join } from "node:path";
import { messageOf, type WorkOptions } from "@lanegate/core";
import { resolveUserPath } from "@lanegate/host";
import { STAGE_KEYS } from "@lanegate/schema";
import { CampaignError } from "../errors.js";
import type { EntryOf } from "../journal/journal.js";
import { type LedgerOptions, userLedgerDir } from "../ledger/ledger.js";
import { defaultWorkDir, type LoadedCampaign, loadCampaign, type Overrides } from "../load.js";
import type { IdleCheck } from "../stage/idle-check.js";
import type { Stage, StageContext } from "../stage/stage.js";
import { CACHE, JOURNAL } from "../store/layout.js";

/** The stages that campaigns may list, in the order in which they run, and the idle check. */
export interface Harness {
  readonly stages: readonly Stage[];
  readonly idleCheck: IdleCheck;
  /** The version of the code behind them, which packets bind. */
  readonly version: string;
}

export interface CampaignOptions extends WorkOptions, Overrides, LedgerOptions {
  /** The work directory. `NAME.lanegate` beside `NAME.yaml` by default. */
  readonly dir?: string;
}

export type Terms = EntryOf<"started">["terms"];

/** All that one command knows before it begins. */
export interface Setting extends LoadedCampaign, Required<WorkOptions> {
  readonly dir: string;
  readonly harness: Harness;
  /** Those that the campaign lists. */
  readonly stages: readonly Stage[];
  readonly ledgerDir: string;
  readonly terms: Terms;
}

export function workDirOf(file: string, { dir }: CampaignOptions): string {
  return dir === undefined ? defaultWorkDir(file) : resolveUserPath(dir);
}

/** For a step that follows `prepare`. It makes no folder, and a fault in the campaign file comes before `refusal`. */
export async function requireJournal(
  file: string,
  harness: Harness,
  options: CampaignOptions,
  refusal: CampaignError,
): Promise<void> {
  if (existsSync(join(workDirOf(file, options), JOURNAL))) return;
  await loadCampaign(file, options, harness.stages);
  throw refusal;
}

/** `earlier` are the overrides of the `prepare` that this command follows. */
export async function settingOf(
  file: string,
  harness: Harness,
  options: CampaignOptions,
  earlier: Terms["overrides"] = {},
): Promise<Setting> {
  const overrides = {
    backend: options.backend ?? earlier.backend,
    devices: options.devices?.map(String) ?? earlier.devices,
  };
  const { campaign, baseDir } = await loadCampaign(file, overrides, harness.stages);
  const stages = harness.stages.filter(({ name }) => Reflect.get(campaign, name) !== undefined);
  const lacking = STAGE_KEYS.find((key) => campaign[key] !== undefined && !stages.some(({ name }) => name === key));
  if (lacking !== undefined) {
    throw new CampaignError("bad_option", `the campaign lists \`${lacking}\`, and this harness has no such stage`);
  }
  const { lane, model = null, quantization = null, profile, replacement, consume } = campaign;
  const { record_id: localmaxxing_id, commits, ...rate } = campaign.baseline ?? {};
  const baseline = "tokens_per_second" in rate ? { localmaxxing_id, ...rate, ...commits } : null;
  const names = stages.map(({ name }) => name);
  return {
    campaign,
    baseDir,
    harness,
    stages,
    dir: workDirOf(file, options),
    ledgerDir: resolveUserPath(options.ledgerDir ?? userLedgerDir()),
    signal: options.signal ?? new AbortController().signal,
    onProgress: harmless(options.onProgress),
    terms: { lane, model, quantization, profile, baseline, replacement, consume, stages: names, overrides },
  };
}

/** A fault in the caller's display must not cost the one run. */
function harmless(onProgress: WorkOptions["onProgress"]): Setting["onProgress"] {
  let isBroken = false;
  return (progress) => {
    try {
      if (!isBroken) onProgress?.(progress);
    } catch (error) {
      isBroken = true;
      process.emitWarning(`onProgress threw, and is not called again: ${messageOf(error)}`);
    }
  };
}

export function contextOf({ campaign, baseDir, dir, signal, onProgress }: Setting, builtFolder: string): StageContext {
  return { campaign, baseDir, signal, onProgress, builtDir: join(dir, builtFolder), cacheDir: join(dir, CACHE) };
}

export function withSection<Context extends StageContext>(
  context: Context,
  stage: string,
): Context & { section: unknown } {
  return { ...context, section: Reflect.get(context.campaign, stage) };
}

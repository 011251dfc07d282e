import {
  type CampaignEvidence,
  type CampaignOptions,
  type CampaignStatus,
  freeze,
  type LoadedCampaign,
  loadCampaign as load,
  type Overrides,
  type PrepareOptions,
  prepare,
  type ReadOptions,
  read,
  run,
  sectionsOf,
  type Verification,
  type VerifyOptions,
  verify,
} from "@lanegate/campaign";
import type { StageSections } from "@lanegate/schema";
import { harnessOf, type StageOptions } from "./registry.js";

/** Runs the user's checks, plans every stage, and rehearses each with the control in both arms. It can be repeated. */
export async function prepareCampaign(file: string, options?: PrepareOptions & StageOptions): Promise<CampaignStatus> {
  return prepare(file, harnessOf(options), options);
}

/** Binds what was rehearsed into read-only packets. Their digest is `record.authorization.packet_sha256`. */
export async function freezeCampaign(file: string, options?: CampaignOptions & StageOptions): Promise<CampaignStatus> {
  return freeze(file, harnessOf(options), options);
}

/** Gives the frozen packet its one run. A loss or an abort is a result; a refusal throws a `CampaignError`. */
export async function runCampaign(file: string, options?: CampaignOptions & StageOptions): Promise<CampaignStatus> {
  return run(file, harnessOf(options), options);
}

/** Checks a work directory against its journal, and recomputes every gate. It needs no GPU and no compiler. */
export async function verifyCampaign(dir: string, options?: VerifyOptions & StageOptions): Promise<Verification> {
  return verify(dir, harnessOf(options), options);
}

/** A work directory's record, with each stage's plan, observations and gates. */
export async function readCampaign(dir: string, options?: ReadOptions & StageOptions): Promise<CampaignEvidence> {
  return read(dir, harnessOf(options), options);
}

/** Reads a campaign in YAML or JSON. Each fault is named with its file and line. */
export async function loadCampaign(file: string, options?: Overrides & StageOptions): Promise<LoadedCampaign> {
  return load(file, options, harnessOf(options).stages);
}

/** The schema of each stage's section, for `validateValue` and `campaignJsonSchema`. */
export function campaignSections(options?: StageOptions): StageSections {
  return sectionsOf(harnessOf(options).stages);
}

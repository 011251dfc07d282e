import {
  type CampaignEvidence,
  type CampaignOptions,
  type CampaignStatus,
  freeze,
  type PrepareOptions,
  prepare,
  type ReadOptions,
  read,
  run,
  type Verification,
  type VerifyOptions,
  verify,
} from "@lanegate/campaign";
import { registry } from "./registry.js";

/** Runs the user's checks, plans every stage, and rehearses each with the control in both arms. It can be repeated. */
export function prepareCampaign(file: string, options?: PrepareOptions): Promise<CampaignStatus> {
  return prepare(file, registry, options);
}

/** Binds what was rehearsed into read-only packets. Their digest is `record.authorization.packet_sha256`. */
export function freezeCampaign(file: string, options?: CampaignOptions): Promise<CampaignStatus> {
  return freeze(file, registry, options);
}

/** Gives the frozen packet its one run. A loss or an abort is a result; a refusal throws a `CampaignError`. */
export function runCampaign(file: string, options?: CampaignOptions): Promise<CampaignStatus> {
  return run(file, registry, options);
}

/** Checks a work directory against its journal, and recomputes every gate. It needs no GPU and no compiler. */
export function verifyCampaign(dir: string, options?: VerifyOptions): Promise<Verification> {
  return verify(dir, registry, options);
}

/** A work directory's record, with each stage's plan, observations and gates. */
export function readCampaign(dir: string, options?: ReadOptions): Promise<CampaignEvidence> {
  return read(dir, registry, options);
}

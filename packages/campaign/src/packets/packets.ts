import { canonicalJson } from "@lanegate/core";
import { sha256 } from "@lanegate/host";
import {
  CAMPAIGN_FORMAT_VERSION,
  type CampaignPacket,
  type CampaignPhase,
  type CampaignPlan,
  campaignPacketSchema,
  phasePacketSchema,
  type SealedFile,
} from "@lanegate/schema";
import { CampaignError } from "../errors.js";
import { readSealed, writeSealed } from "../store/sealed-files.js";
import { storedText } from "../store/stored-json.js";

type Freezing = Pick<CampaignPacket, "lane" | "frozen_at" | "journal_sha256" | "earlier_attempts">;

/** Writes a packet for each phase, then the one that binds them all, which it returns. */
export async function writePackets(
  dir: string,
  folder: string,
  plan: CampaignPlan,
  freezing: Freezing,
): Promise<SealedFile> {
  const header = { schema_version: CAMPAIGN_FORMAT_VERSION, frozen_with: phaseDigests(plan) };
  const write = (phase: CampaignPhase): Promise<SealedFile> =>
    writeSealed(dir, `${folder}/${phase.stage}.json`, storedText({ ...header, phase }));
  const stages: SealedFile[] = [];
  for (const phase of plan.stages) stages.push(await write(phase));
  const packet = campaignPacketSchema.parse({ ...plan, ...freezing, idle_check: await write(plan.idle_check), stages });
  return writeSealed(dir, `${folder}/campaign.json`, storedText(packet));
}

/** The plan that a packet froze. It throws unless each phase's packet is the one that was bound. */
export async function readPackets(dir: string, file: SealedFile): Promise<{ plan: CampaignPlan; freezing: Freezing }> {
  const packet = await readSealed(dir, file, campaignPacketSchema);
  const { lane, frozen_at, journal_sha256, earlier_attempts, ...shared } = packet;
  const bindings = new Map<string, string>();
  const read = async (each: SealedFile): Promise<CampaignPhase> => {
    const { phase, frozen_with } = await readSealed(dir, each, phasePacketSchema);
    bindings.set(each.path, canonicalJson(frozen_with));
    return phase;
  };
  const plan = {
    ...shared,
    idle_check: await read(packet.idle_check),
    stages: await Promise.all(packet.stages.map(read)),
  };
  const due = canonicalJson(phaseDigests(plan));
  for (const [path, binding] of bindings) {
    if (binding !== due) throw new CampaignError("damaged_evidence", `${path} was frozen with other phases`);
  }
  return { plan, freezing: { lane, frozen_at, journal_sha256, earlier_attempts } };
}

function phaseDigests({ idle_check, stages }: CampaignPlan): Record<string, string> {
  return Object.fromEntries([idle_check, ...stages].map((phase) => [phase.stage, sha256(canonicalJson(phase))]));
}

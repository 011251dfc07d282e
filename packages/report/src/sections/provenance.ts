import type { CampaignEvidence } from "@lanegate/campaign";
import type { CampaignRecord } from "@lanegate/schema";
import { facts, folded, section, table } from "../document/blocks.js";
import type { Section } from "../document/model.js";
import { storedFacts } from "./lane.js";

export function identitiesSection({ record, plan, packetSha256, journalSha256 }: CampaignEvidence): Section[] {
  const phases = plan === null ? [] : [{ stage: "campaign", ...plan }, plan.idle_check, ...plan.stages];
  return section("Identities", [
    ...facts([
      ["Packet", packetSha256 === null ? "not frozen" : { code: packetSha256 }],
      ["Journal", { code: journalSha256 }],
      ...record.candidates.map(({ name, sha256 }) => [`Candidate ${name}`, { code: sha256 }] as const),
      ...record.cards.map(({ id, name, uuid }) => [`Card ${id}`, uuid === null ? name : `${name}, ${uuid}`] as const),
      ["Lanegate", record.lanegate_version],
    ]),
    ...phases.flatMap(({ stage, identities }) => folded(`Bound for ${stage}`, storedFacts(identities))),
  ]);
}

export function attemptsSection(record: CampaignRecord): Section[] {
  const attempts = [
    ...record.earlier_attempts.map(({ at, kind, outcome }) => [at, kind, outcome ?? "its outcome was not recorded"]),
    ...record.smoke_starts.map(({ at, stage }) => [at, "smoke test", `started once in ${stage}, untimed`]),
    ...record.unspent_runs.map(({ at, headline }) => [at, "unspent run", headline]),
  ].sort(([a = ""], [b = ""]) => a.localeCompare(b));
  const none = "None: the ledger holds no earlier run, benchmark or tuning of this candidate.";
  return section("Earlier attempts", [
    ...(attempts.length === 0 && record.candidates.length > 0 ? [{ kind: "text", text: none } as const] : []),
    ...table(["When", "What", "Outcome"], attempts),
  ]);
}

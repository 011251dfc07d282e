import { canonicalJson } from "@lanegate/core";
import { campaignPlanSchema, type JournalEntry } from "@lanegate/schema";
import { entriesOf, historyOf } from "../journal/history.js";
import type { EntryOf } from "../journal/journal.js";
import { readPackets } from "../packets/packets.js";
import { outcomeOf } from "../record/outcome.js";
import { JOURNAL } from "../store/layout.js";
import { readSealed } from "../store/sealed-files.js";
import { faultsOrDamage } from "./findings.js";

/** Each packet must hold the plan of the passed rehearsal before it, and one at most may have been spent, once. */
export async function packetFaults(dir: string, entries: readonly JournalEntry[]): Promise<string[]> {
  const faults = consumptionFaults(entries);
  for (const frozen of entriesOf(entries, "frozen")) {
    faults.push(...(await faultsOrDamage(() => freezingFaults(dir, frozen, entries.slice(0, frozen.seq)))));
  }
  return faults;
}

async function freezingFaults(dir: string, { packet }: EntryOf<"frozen">, before: JournalEntry[]): Promise<string[]> {
  const { plan, freezing } = await readPackets(dir, packet);
  const { prepare, planned, latest } = historyOf(before);
  if (prepare === undefined || planned === undefined || outcomeOf(prepare).verdict !== "pass") {
    return [`${packet.path} follows no passed rehearsal`];
  }
  if (freezing.journal_sha256 !== latest?.start.previous_sha256) return [`${packet.path} is of another journal`];
  const rehearsed = await readSealed(dir, planned.file, campaignPlanSchema);
  return canonicalJson(plan) === canonicalJson(rehearsed) ? [] : [`${packet.path} differs from ${planned.file.path}`];
}

function consumptionFaults(entries: readonly JournalEntry[]): string[] {
  const { frozen, consumed } = historyOf(entries);
  const spentAt = consumed?.seq ?? entries.length;
  const isOutOfOrder = (entry: JournalEntry): boolean => {
    if (entry.event === "consumed") return entry !== consumed || entry.packet_sha256 !== frozen?.packet.sha256;
    if (entry.event === "started") return entry.seq > spentAt;
    if (entry.event !== "performing" || entry.mode !== "run") return false;
    return entry.seq < spentAt && entry.actions.includes("candidate native import");
  };
  return entries.filter(isOutOfOrder).map(({ seq }) => `${JOURNAL} line ${seq + 1} breaks the rule of one run`);
}

import { join } from "node:path";
import { sha256 } from "@lanegate/host";
import { type CampaignRecord, campaignRecordSchema, type JournalEntry } from "@lanegate/schema";
import { entriesOf } from "../journal/history.js";
import { recordOf } from "../record/record.js";
import { NEXT_RECORD, RECORD } from "../store/layout.js";
import { digestOf, readStored } from "../store/sealed-files.js";
import { parseStored } from "../store/stored-json.js";
import { isRecordWaiting } from "../work-dir/recover.js";
import { differingGates, faultsOrDamage, isSame } from "./findings.js";

/** The sealed record must be unchanged, and make the claims that the journal supports. */
export function recordFaults(dir: string, entries: readonly JournalEntry[]): Promise<string[]> {
  return faultsOrDamage(async () => {
    const records = entriesOf(entries, "recorded");
    const recorded = records.at(-1);
    const path = (await isRecordWaiting(dir, entries)) ? NEXT_RECORD : RECORD;
    const bytes = await readStored(dir, path);
    if (recorded === undefined) return bytes === undefined ? [] : [`${RECORD} was added`];
    if (bytes === undefined) return [`${RECORD} is missing`];

    const stored = parseStored(campaignRecordSchema, bytes.toString(), RECORD);
    if (!entries.some((entry) => entry.sha256 === stored.journal_sha256)) {
      return [`${RECORD} was derived from lines that journal.jsonl does not have`];
    }
    const wrong = unfoundedClaims(stored, recordOf(entries.slice(0, recorded.seq)));
    // While the new record waits, the one in its place is that of an earlier step, if there is any.
    const shown = await digestOf(join(dir, RECORD));
    const wasSealed = shown === undefined || records.some(({ record_sha256 }) => record_sha256 === shown);
    return [
      ...(wasSealed && sha256(bytes) === recorded.record_sha256 ? [] : [`${RECORD} was changed`]),
      ...wrong.map((claim) => `the ${claim} in ${RECORD} is not what the journal shows`),
    ];
  });
}

function unfoundedClaims(stored: CampaignRecord, due: CampaignRecord): string[] {
  const [said, shown] = [claimsOf(stored), claimsOf(due)];
  const names = Object.keys(said).filter((name) => !isSame(said[name], shown[name]));
  return [...names, ...differingGates(stored.gates, due.gates).map((id) => `gate ${id}`)];
}

/** What a record asserts, without the prose. */
function claimsOf(record: CampaignRecord): Record<string, unknown> {
  const { verdict, status, candidate, authorization, packet_spent, actions_not_performed } = record;
  return {
    ...{ verdict, status, candidate, authorization, packet_spent, actions_not_performed },
    conclusion: record.decision?.component_conclusion,
    stages: record.stages.map(({ stage, verdict, figures }) => ({ stage, verdict, figures })),
    earlier_attempts: record.earlier_attempts,
    smoke_starts: record.smoke_starts,
  };
}

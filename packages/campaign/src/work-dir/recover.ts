import { join } from "node:path";
import { type AbortCause, campaignRecordSchema, type JournalEntry } from "@lanegate/schema";
import { CampaignError } from "../errors.js";
import { entriesOf, historyOf, type StepLog } from "../journal/history.js";
import { type Journal, type JournalFile, journalWriter } from "../journal/journal.js";
import { bootId } from "../locks/owner.js";
import { JOURNAL, NEXT_RECORD, RECORD, stepFolder } from "../store/layout.js";
import { digestOf, readStored } from "../store/sealed-files.js";
import { parseStored } from "../store/stored-json.js";
import { diskIsOrWasFull, releaseSpace } from "./disk-space.js";
import { publishRecord, sealFolder, writeRecord } from "./ending.js";

/** Whether the last step's process has anything left to write, be it alive or dead. */
export async function isUnfinished(dir: string, { entries, torn }: JournalFile): Promise<boolean> {
  return torn.length > 0 || entries.at(-1)?.event !== "recorded" || (await isRecordWaiting(dir, entries));
}

/** Whether the record that the journal sealed last has yet to be renamed. */
export async function isRecordWaiting(dir: string, entries: readonly JournalEntry[]): Promise<boolean> {
  const sealed = entriesOf(entries, "recorded").at(-1)?.record_sha256;
  return sealed !== undefined && (await digestOf(join(dir, NEXT_RECORD))) === sealed;
}

/** Ends what a dead process left open. It takes the lock's holder, and may itself be killed at any point. */
export async function recover(dir: string, file: JournalFile): Promise<Journal> {
  const journal = journalWriter(dir, file);
  if (file.entries.length === 0) return journal;
  await refuseShortenedJournal(dir, file.entries);
  if (await isRecordWaiting(dir, file.entries)) await publishRecord(dir);

  const { open } = historyOf(file.entries);
  const cause = open && (await causeOfDeath(dir, open));
  await releaseSpace(dir);
  if (file.torn.length > 0) journal.append({ event: "torn_line_removed", base64: file.torn.toString("base64") });
  if (open !== undefined) {
    await sealFolder(dir, journal, stepFolder(open.start));
    journal.append({ event: "ended", cause: cause ?? null, recovered: true });
  }
  if (journal.entries.at(-1)?.event !== "recorded") await writeRecord(dir, journal);
  return journal;
}

export async function causeOfDeath(dir: string, { start, entries }: StepLog): Promise<AbortCause> {
  const last = entries.findLast(({ event }) => event !== "torn_line_removed") ?? start;
  const when = `after journal line ${last.seq + 1} (${last.event.replace("_", " ")}, ${last.at})`;
  if (await diskIsOrWasFull(dir)) return { classification: "disk_full", message: `the disk filled up ${when}` };
  if (start.boot_id !== bootId()) {
    const message = `the process died ${when}, and the machine has restarted since, or this is another one`;
    return { classification: "power_loss_or_reboot", message };
  }
  return { classification: "coordinator_killed", message: `the process was killed ${when}` };
}

/** No crash removes whole lines. Without this check, cutting a loss off the journal would pass for a kill. */
async function refuseShortenedJournal(dir: string, entries: readonly JournalEntry[]): Promise<void> {
  const text = (await readStored(dir, RECORD))?.toString();
  if (text === undefined) return;
  const head = parseStored(campaignRecordSchema, text, RECORD).journal_sha256;
  if (entries.some(({ sha256 }) => sha256 === head)) return;
  throw new CampaignError("damaged_evidence", `${JOURNAL} has lost lines that ${RECORD} was derived from`);
}

import { join } from "node:path";
import { campaignRecordSchema, type JournalEntry } from "@lanegate/schema";
import { CampaignError } from "../errors.js";
import { entriesOf, historyOf } from "../journal/history.js";
import { type Journal, type JournalFile, journalWriter } from "../journal/journal.js";
import type { LedgerOptions } from "../ledger/ledger.js";
import { JOURNAL, NEXT_RECORD, RECORD, stepFolder } from "../store/layout.js";
import { digestOf, readStored } from "../store/sealed-files.js";
import { parseStored } from "../store/stored-json.js";
import { causeOfDeath } from "./cause-of-death.js";
import { releaseSpace } from "./disk-space.js";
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
export async function recover(dir: string, file: JournalFile, options: LedgerOptions): Promise<Journal> {
  const journal = journalWriter(dir, file);
  if (file.entries.length === 0) return journal;
  await refuseShortenedJournal(dir, file.entries);
  if (await isRecordWaiting(dir, file.entries)) await publishRecord(dir);

  const { open } = historyOf(file.entries);
  const cause = open && (await causeOfDeath(dir, file.entries, open, options));
  await releaseSpace(dir);
  if (file.torn.length > 0) journal.append({ event: "torn_line_removed", base64: file.torn.toString("base64") });
  if (open !== undefined) {
    await sealFolder(dir, journal, stepFolder(open.start));
    journal.append({ event: "ended", cause: cause ?? null, recovered: true });
  }
  if (journal.entries.at(-1)?.event !== "recorded") await writeRecord(dir, journal);
  return journal;
}

/** No crash removes whole lines. Without this check, cutting a loss off the journal would pass for a kill. */
async function refuseShortenedJournal(dir: string, entries: readonly JournalEntry[]): Promise<void> {
  const text = (await readStored(dir, RECORD))?.toString();
  if (text === undefined) return;
  const head = parseStored(campaignRecordSchema, text, RECORD).journal_sha256;
  if (entries.some(({ sha256 }) => sha256 === head)) return;
  throw new CampaignError("damaged_evidence", `${JOURNAL} has lost lines that ${RECORD} was derived from`);
}

import { existsSync } from "node:fs";
import { join } from "node:path";
import { CampaignError } from "../errors.js";
import { historyOf } from "../journal/history.js";
import { type Journal, type JournalFile, readJournal } from "../journal/journal.js";
import { takeLock } from "../locks/lock.js";
import { EVIDENCE, JOURNAL, LOCK, PACKETS, RECORD } from "../store/layout.js";
import { recover } from "./recover.js";

/** Does `work` as the only writer of a work directory whose packet is not spent. */
export async function withUnspentWorkDir<Result>(
  dir: string,
  work: (journal: Journal) => Promise<Result>,
): Promise<Result> {
  refuseForeignFiles(dir);
  const lock = await takeLock(join(dir, LOCK), "long");
  if (lock.release === undefined) {
    throw new CampaignError("work_directory_in_use", `${dir} is in use by process ${lock.pid}`);
  }
  try {
    const journal = await recover(dir, await readJournal(dir));
    const { consumed } = historyOf(journal.entries);
    if (consumed !== undefined) {
      const next =
        "`status` shows its outcome. A new attempt needs a new work directory (--dir), and discloses this one.";
      throw new CampaignError("packet_spent", `the packet in ${dir} had its one run at ${consumed.at}\n${next}`);
    }
    return await work(journal);
  } finally {
    await lock.release();
  }
}

/** Without a journal these are somebody else's, or what is left of a campaign. Neither may be written over. */
export function refuseForeignFiles(dir: string): void {
  const found = [RECORD, EVIDENCE, PACKETS].find((name) => existsSync(join(dir, name)));
  if (found === undefined || existsSync(join(dir, JOURNAL))) return;
  throw new CampaignError("damaged_evidence", `${dir} holds ${found}, but ${JOURNAL} is missing`);
}

/** The journal of a directory in which some step has begun. */
export async function readBegunJournal(dir: string): Promise<JournalFile> {
  refuseForeignFiles(dir);
  const file = await readJournal(dir);
  if (file.entries.length > 0) return file;
  if (existsSync(join(dir, RECORD))) throw new CampaignError("damaged_evidence", `${JOURNAL} is empty`);
  throw new CampaignError("not_a_work_directory", `${dir} is not a work directory: no \`prepare\` has begun there`);
}

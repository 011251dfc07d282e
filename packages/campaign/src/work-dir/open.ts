import { existsSync, statSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { makeFolder, takeLock } from "@lanegate/host";
import { CampaignError } from "../errors.js";
import { historyOf } from "../journal/history.js";
import { type Journal, type JournalFile, readJournal } from "../journal/journal.js";
import type { LedgerOptions } from "../ledger/ledger.js";
import { outcomeOf } from "../record/outcome.js";
import { EVIDENCE, GIT_ATTRIBUTES, JOURNAL, LOCK, PACKETS, RECORD } from "../store/layout.js";
import { recover } from "./recover.js";

/** Does `work` as the only writer of a work directory whose packet is not spent. */
export async function withUnspentWorkDir<Result>(
  dir: string,
  options: LedgerOptions,
  work: (journal: Journal) => Promise<Result>,
): Promise<Result> {
  await makeWorkDir(dir);
  const lock = await takeLock(join(dir, LOCK), "long");
  if (lock.release === undefined) {
    throw new CampaignError("work_directory_in_use", `${dir} is in use by process ${lock.pid}`);
  }
  try {
    const journal = await recover(dir, await readOwnJournal(dir), options);
    refuseSpent(dir, journal);
    return await work(journal);
  } finally {
    await lock.release();
  }
}

/** A folder of the user's own gets no rule for git, since it would hold for their files too. */
async function makeWorkDir(dir: string): Promise<void> {
  const isNew = makeFolder(dir);
  if (isNew)
    await writeFile(
      join(dir, GIT_ATTRIBUTES),
      "# Evidence is bound by hash, so git must keep its line endings.\n* -text\n",
    );
}

function refuseSpent(dir: string, { entries }: Journal): void {
  const { consumed, latest } = historyOf(entries);
  if (consumed === undefined || latest === undefined) return;
  const { verdict, headline } = outcomeOf(latest);
  const lines = [
    `the campaign in ${dir} is spent: it had its one run at ${consumed.at}`,
    `${verdict}: ${headline}`,
    "a new attempt needs a new work directory (--dir), and will disclose this one",
  ];
  throw new CampaignError("packet_spent", lines.join("\n  "));
}

/** Sealed names without a journal are somebody else's, or what is left of a campaign. Neither may be written over. */
async function readOwnJournal(dir: string): Promise<JournalFile> {
  const found = [RECORD, EVIDENCE, PACKETS].find((name) => existsSync(join(dir, name)));
  const file = await readJournal(dir);
  if (found === undefined || file.entries.length > 0) return file;
  throw new CampaignError("damaged_evidence", `${dir} holds ${found}, but ${JOURNAL} is missing or empty`);
}

/** The journal of a directory in which some step has begun. */
export async function readBegunJournal(dir: string): Promise<JournalFile> {
  const refuse = (why: string): never => {
    throw new CampaignError("not_a_work_directory", `${dir} ${why}`);
  };
  if (!existsSync(dir)) refuse("does not exist");
  if (!statSync(dir).isDirectory()) {
    const advice =
      "run `lanegate prepare` on a campaign file first, or, if that had a --dir, give the folder in place of the file";
    refuse(`has no work directory beside it: ${advice}`);
  }
  const file = await readOwnJournal(dir);
  return file.entries.length > 0 ? file : refuse("is not a work directory: no `prepare` has begun there");
}

import type { JournalEntry, LedgerAttempt } from "@lanegate/schema";
import { historyOf } from "../journal/history.js";
import { type LedgerOptions, openLedger } from "./ledger.js";

/**
 * How the ledger says that this journal's packet ended, if the journal does not hold that ending. A journal whose end
 * was cut off looks like that of a kill, and only something outside the work directory can tell them apart.
 */
export async function missingEnding(
  entries: readonly JournalEntry[],
  options: LedgerOptions,
): Promise<string | undefined> {
  const run = (await runsOf(entries, options)).find(({ journal_sha256 }) => journal_sha256);
  if (run === undefined || entries.some(({ sha256 }) => sha256 === run.journal_sha256)) return undefined;
  return `the ledger shows that this campaign had its run at ${run.at}, to its end (${run.outcome})`;
}

/** What the ledger has of this journal's packet. A run that was killed is there with no ending. */
export async function runsOf(entries: readonly JournalEntry[], { ledgerDir }: LedgerOptions): Promise<LedgerAttempt[]> {
  const { planned, frozen } = historyOf(entries);
  if (frozen === undefined) return [];
  const packet = frozen.packet.sha256;
  // Evidence must stay readable whatever state the reader's own ledger is in.
  const attempts = await openLedger(ledgerDir)
    .attemptsOf(planned?.candidates[0]?.sha256 ?? packet)
    .catch(() => []);
  return attempts.filter(({ packet_sha256 }) => packet_sha256 === packet);
}

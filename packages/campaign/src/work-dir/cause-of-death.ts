import { existsSync } from "node:fs";
import { join } from "node:path";
import { bootId } from "@lanegate/host";
import type { AbortCause, JournalEntry } from "@lanegate/schema";
import { entriesOf, type StepLog } from "../journal/history.js";
import type { LedgerOptions } from "../ledger/ledger.js";
import { missingEnding } from "../ledger/missing-ending.js";
import { RECORD } from "../store/layout.js";
import { diskIsOrWasFull } from "./disk-space.js";

/** The classification of a spent run whose journal stops where no crash can have stopped it. */
export const JOURNAL_CUT_SHORT = "journal_cut_short";

/** Why `open`, the last step of `journal`, has no ending. */
export async function causeOfDeath(
  dir: string,
  journal: readonly JournalEntry[],
  { start, entries }: StepLog,
  options: LedgerOptions,
): Promise<AbortCause> {
  const last = entries.findLast(({ event }) => event !== "torn_line_removed") ?? start;
  const when = `after journal line ${last.seq + 1} (${last.event.replace("_", " ")}, ${last.at})`;
  const isSpent = entriesOf(entries, "consumed").length > 0;
  const doubt = isSpent && ((await missingEnding(journal, options)) ?? missingRecord(dir));
  if (doubt) return { classification: JOURNAL_CUT_SHORT, message: `nothing is left ${when}, but ${doubt}` };
  if (await diskIsOrWasFull(dir)) return { classification: "disk_full", message: `the disk filled up ${when}` };
  if (start.boot_id !== bootId()) {
    const message = `the process died ${when}, and the machine has restarted since, or this is another one`;
    return { classification: "power_loss_or_reboot", message };
  }
  return { classification: "coordinator_killed", message: `the process was killed ${when}` };
}

/** A run starts beside the record of the step before it, which is only ever replaced by a rename. */
function missingRecord(dir: string): string | undefined {
  return existsSync(join(dir, RECORD)) ? undefined : `${RECORD} is gone too, which no crash explains`;
}

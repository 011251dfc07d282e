import { existsSync } from "node:fs";
import { join } from "node:path";
import { bootId } from "@lanegate/host";
import type { AbortCause, JournalEntry } from "@lanegate/schema";
import { entriesOf, type StepLog } from "../journal/history.js";
import type { LedgerOptions } from "../ledger/ledger.js";
import { missingEnding, runsOf } from "../ledger/missing-ending.js";
import { RECORD, stepFolder } from "../store/layout.js";
import { diskIsOrWasFull } from "./disk-space.js";

/** The classification of a spent run whose journal stops where no crash can have stopped it. */
export const JOURNAL_CUT_SHORT = "journal_cut_short";

/** The classification of a run that left a result with no verdict, where nothing shows that a kill did that. */
export const VERDICT_MISSING = "verdict_missing_from_journal";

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
  const unjudged = unjudgedResult(dir, { start, entries });
  if (unjudged !== undefined && (await runsOf(journal, options)).length === 0) {
    const causes = "either its last lines were removed, or the process died just then";
    const message = `${unjudged} holds a finished result, but the journal stops ${when}: ${causes}`;
    return { classification: VERDICT_MISSING, message };
  }
  if (await diskIsOrWasFull(dir)) return { classification: "disk_full", message: `the disk filled up ${when}` };
  if (start.boot_id !== bootId()) {
    const message = `the process died ${when}, and the machine has restarted since, or this is another one`;
    return { classification: "power_loss_or_reboot", message };
  }
  return { classification: "coordinator_killed", message: `the process was killed ${when}` };
}

/** A stage's observations are written moments before its verdict is. */
function unjudgedResult(dir: string, { start, entries }: StepLog): string | undefined {
  if (start.step !== "run") return undefined;
  const judged = entriesOf(entries, "judged").map(({ file }) => file.path);
  const results = start.terms.stages.map((stage) => `${stepFolder(start)}/${stage}.json`);
  return results.find((path) => !judged.includes(path) && existsSync(join(dir, path)));
}

/** A run starts beside the record of the step before it, which is only ever replaced by a rename. */
function missingRecord(dir: string): string | undefined {
  return existsSync(join(dir, RECORD)) ? undefined : `${RECORD} is gone too, which no crash explains`;
}

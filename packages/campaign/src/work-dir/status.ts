import { join } from "node:path";
import { argument, checkArguments, LanegateError, messageOf } from "@lanegate/core";
import { holderOf, takeLock } from "@lanegate/host";
import { type CampaignRecord, campaignRecordSchema, type JournalEntry } from "@lanegate/schema";
import { widerOptionsArgument } from "../arguments.js";
import { CampaignError } from "../errors.js";
import { entriesOf, historyOf } from "../journal/history.js";
import { linked, readJournal } from "../journal/journal.js";
import type { LedgerOptions } from "../ledger/ledger.js";
import { missingEnding } from "../ledger/missing-ending.js";
import { findWorkDir } from "../load.js";
import { outcomeOf } from "../record/outcome.js";
import { recordOf } from "../record/record.js";
import { LOCK, RECORD } from "../store/layout.js";
import { readSealed } from "../store/sealed-files.js";
import { causeOfDeath } from "./cause-of-death.js";
import { readBegunJournal } from "./open.js";
import { isUnfinished, recover } from "./recover.js";

export interface CampaignStatus {
  readonly dir: string;
  /** `unprepared` until the latest rehearsal has passed, and `running` while any step is under way. */
  readonly state: "unprepared" | "prepared" | "frozen" | "running" | "spent";
  readonly record: CampaignRecord;
}

/** Where a work directory stands. If its last step's process died, this classifies it and writes its record. */
export async function campaignStatus(path: string, options: LedgerOptions = {}): Promise<CampaignStatus> {
  checkArguments("campaignStatus", { path: [argument.path, path], options: [widerOptionsArgument, options] });
  const dir = findWorkDir(path);
  const settled = await settledJournal(dir, options);
  const status = await statusOf(dir, settled);
  const ending = settled.isRunning ? undefined : await missingEnding(settled.entries, options);
  if (ending === undefined || status.record.headline.includes(ending)) return status;
  const warnings = [`${ending}; this directory does not hold that ending`, ...status.record.warnings];
  return { ...status, record: { ...status.record, warnings } };
}

export interface Settled {
  readonly entries: readonly JournalEntry[];
  readonly isRunning?: boolean;
  /** Why the ending that `entries` show could not be written. */
  readonly unsaved?: string;
}

export async function settledJournal(dir: string, options: LedgerOptions): Promise<Settled> {
  const file = await readBegunJournal(dir);
  if (!(await isUnfinished(dir, file))) return file;
  try {
    const lock = await takeLock(join(dir, LOCK), "brief");
    if (lock.release === undefined) return { entries: file.entries, isRunning: true };
    try {
      return await recover(dir, await readJournal(dir), options);
    } finally {
      await lock.release();
    }
  } catch (error) {
    if (error instanceof LanegateError && error.code !== "unwritable_folder") throw error;
    return { ...(await settledInMemory(dir, options)), unsaved: messageOf(error) };
  }
}

/** For a directory that cannot be written: a read-only copy, or a disk that is still full. */
async function settledInMemory(dir: string, options: LedgerOptions): Promise<Settled> {
  const { entries } = await readJournal(dir);
  if ((await holderOf(join(dir, LOCK))) !== undefined) return { entries, isRunning: true };
  const { open } = historyOf(entries);
  if (open === undefined) return { entries };
  const ended = linked(entries, {
    event: "ended",
    cause: await causeOfDeath(dir, entries, open, options),
    recovered: true,
  });
  return { entries: [...entries, ended] };
}

export async function statusOf(dir: string, settled: Settled): Promise<CampaignStatus> {
  return {
    dir,
    state: settled.isRunning ? "running" : stateOf(settled.entries),
    record: await shownRecord(dir, settled),
  };
}

function stateOf(entries: readonly JournalEntry[]): CampaignStatus["state"] {
  const { consumed, frozen, prepare } = historyOf(entries);
  if (consumed !== undefined) return "spent";
  if (frozen !== undefined) return "frozen";
  return prepare !== undefined && outcomeOf(prepare).verdict === "pass" ? "prepared" : "unprepared";
}

/** The stored record, in the words of the release that wrote it. The journal stands in for one that is not there. */
async function shownRecord(dir: string, { entries, isRunning, unsaved }: Settled): Promise<CampaignRecord> {
  const derived = (warning: string): CampaignRecord => {
    const record = recordOf(entries);
    return { ...record, warnings: [`${warning}; this is what the journal shows`, ...record.warnings] };
  };
  if (isRunning) return recordOf(entries);
  if (unsaved !== undefined) return derived(`${RECORD} could not be written (${unsaved})`);
  try {
    return await readRecord(dir, entries);
  } catch (error) {
    if (error instanceof CampaignError && error.code === "damaged_evidence") return derived(error.message);
    throw error;
  }
}

export function readRecord(dir: string, entries: readonly JournalEntry[]): Promise<CampaignRecord> {
  const sealed = entriesOf(entries, "recorded").at(-1)?.record_sha256 ?? "";
  return readSealed(dir, { path: RECORD, sha256: sealed }, campaignRecordSchema);
}

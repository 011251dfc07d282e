import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { LanegateError } from "@lanegate/core";
import { bootId, syncDirectory } from "@lanegate/host";
import type { AbortCause } from "@lanegate/schema";
import { CampaignError } from "../errors.js";
import { historyOf } from "../journal/history.js";
import type { EntryOf, Journal } from "../journal/journal.js";
import { stepFolder } from "../store/layout.js";
import { isDiskFullError, noteDiskFull, releaseSpace, reserveSpace } from "../work-dir/disk-space.js";
import { causeOf, sealFolder, writeRecord } from "../work-dir/ending.js";
import { type CampaignStatus, statusOf } from "../work-dir/status.js";
import type { Setting } from "./setting.js";

/** How long a stage gets to stop its children after an abort, before the record is written without it. */
const STOP_GRACE_MS = 20_000;

/** A `prepare`, `freeze` or `run` that is under way. */
export interface Step extends Setting {
  readonly journal: Journal;
  /** Where its sealed files go, from the work directory. */
  readonly folder: string;
}

/**
 * Journals a step around `work`, and writes a record however it ends. A refusal or a user's mistake that cost nothing
 * is then thrown again. Any other fault is an `unknown` verdict.
 */
export async function performStep(
  name: EntryOf<"started">["step"],
  setting: Setting,
  journal: Journal,
  work: (step: Step) => Promise<void>,
): Promise<CampaignStatus> {
  const { dir, signal } = setting;
  signal.throwIfAborted();
  const folder = await begin(name, setting, journal);

  let isOver = false;
  const append: Journal["append"] = (event) => {
    if (isOver) throw new Error(`the ${name} has ended`);
    journal.append(event);
  };
  const thrown = await failureOf(work({ ...setting, folder, journal: { entries: journal.entries, append } }), signal);
  isOver = true;

  await end(dir, journal, folder, thrown === undefined ? null : causeOf(thrown.error, signal));
  const status = await statusOf(dir, journal);
  const isUsersToMend = thrown?.error instanceof LanegateError && thrown.error.kind !== "unavailable";
  if (isUsersToMend && !signal.aborted && status.state !== "spent") throw thrown.error;
  return status;
}

async function begin(step: EntryOf<"started">["step"], setting: Setting, journal: Journal): Promise<string> {
  const { dir, terms, harness } = setting;
  const attempt = historyOf(journal.entries).steps.filter(({ start }) => start.step === step).length + 1;
  const machine = { lanegate_version: harness.version, local_time: localTime(new Date()), boot_id: bootId() };
  try {
    await reserveSpace(dir);
    journal.append({ event: "started", step, attempt, terms, ...machine });
  } catch (error) {
    await releaseSpace(dir);
    if (!isDiskFullError(error)) throw error;
    const message = `the disk of ${dir} is full, so the ${step} did not begin and the one run is not used up`;
    throw new CampaignError("disk_full", message, { cause: error });
  }
  await syncDirectory(dir);
  return stepFolder({ step, attempt });
}

async function end(dir: string, journal: Journal, folder: string, cause: AbortCause | null): Promise<void> {
  try {
    await releaseSpace(dir);
    await sealFolder(dir, journal, folder);
    journal.append({ event: "ended", cause, recovered: false });
    await writeRecord(dir, journal);
  } catch (error) {
    if (!isDiskFullError(error)) throw error;
    await noteDiskFull(dir);
    const message = `the disk is full, so the record is not written yet; free some space, then run \`status\` on ${dir}`;
    throw new CampaignError("disk_full", message, { cause: error });
  }
}

async function failureOf(work: Promise<void>, signal: AbortSignal): Promise<{ error: unknown } | undefined> {
  const settled = new AbortController();
  const patience = async (): Promise<never> => {
    if (!signal.aborted) await once(signal, "abort", { signal: settled.signal });
    await sleep(STOP_GRACE_MS, undefined, { signal: settled.signal });
    throw signal.reason;
  };
  try {
    await Promise.race([work, patience()]);
    return undefined;
  } catch (error) {
    return { error };
  } finally {
    settled.abort();
  }
}

/** `2026-07-24T05:04:30-04:00` */
function localTime(now: Date): string {
  const eastMinutes = -now.getTimezoneOffset();
  const clock = (minutes: number): string => new Date(minutes * 60_000).toISOString().slice(11, 16);
  const wall = new Date(now.getTime() + eastMinutes * 60_000).toISOString().slice(0, 19);
  return `${wall}${eastMinutes < 0 ? "-" : "+"}${clock(Math.abs(eastMinutes))}`;
}

import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { argument, checkArguments, type WorkOptions } from "@lanegate/core";
import { holderOf, resolveUserPath, unlessAbsent, writeFileDurably } from "@lanegate/host";
import { type Classification, classify, fateOf, hasEnded, isActive } from "./classify.js";
import { accountsOf, hasSlurm, type JobState, queueOf } from "./client.js";
import { paths, readAttempts, readBatch, readSubmissions } from "./folder.js";
import type { Attempt, Batch, Submission, Task } from "./formats.js";

const MAX_POLL_MS = 30_000;

export interface TaskStatus extends Task, Classification {
  readonly jobId: string | null;
  readonly host: string | null;
  readonly attempts: readonly Attempt[];
  /** What became of each start before the last. */
  readonly restarts: readonly string[];
  /** The command's own progress and errors. */
  readonly log: string;
  /** What it printed as its result. */
  readonly output: string;
}

export interface BatchStatus extends Pick<Batch, "cwd" | "merge"> {
  readonly dir: string;
  /** Whether any task is still queued or running. */
  readonly active: boolean;
  readonly submissions: readonly Submission[];
  readonly tasks: readonly TaskStatus[];
}

/** Where each task stands, and how each that was cut short ended. */
export async function batchStatus(given: string): Promise<BatchStatus> {
  checkArguments("batchStatus", { dir: [argument.path, given] });
  const dir = resolveUserPath(given);
  return statusOf(dir, (await holderOf(paths.lock(dir))) !== undefined);
}

/** `isBusy` says that another process holds the batch: it is submitting the latest submission, or running it here. */
export async function statusOf(dir: string, isBusy: boolean): Promise<BatchStatus> {
  const { cwd, merge, tasks } = await readBatch(dir);
  const submissions = await readSubmissions(dir);
  const queues = new Map<Submission, Promise<Map<number, JobState>>>();
  const jobsOf = (submission: Submission): Promise<Map<number, JobState>> => {
    const queue = queues.get(submission) ?? slurmJobsOf(dir, submission);
    queues.set(submission, queue);
    return queue;
  };

  const statuses: TaskStatus[] = [];
  for (const [index, task] of tasks.entries()) {
    const submission = submissions.findLast((each) => each.tasks.includes(index));
    const name = submission?.name ?? "";
    // Slurm is asked first, so that a job that ends meanwhile has left its result by the time that is read.
    const known = submission?.where === "slurm" ? (await jobsOf(submission)).get(index) : undefined;
    const attempts = await readAttempts(dir, index);
    const own = attempts.filter((each) => each.submission === name);
    const job = known ?? (isBusy && submission === submissions.at(-1) ? stateHere(own) : undefined);
    const slurmLog = (await textIn(paths.slurmLog(dir, name, index))) ?? "";
    const found = classify({ attempts: own, job, slurmLog, wasCancelled: existsSync(paths.cancelled(dir, name)) });
    const arrayId = submission?.job_ids.at(task.last ? -1 : 0);
    statuses.push({
      ...task,
      ...found,
      jobId: arrayId === undefined ? null : `${arrayId}_${index}`,
      host: own.at(-1)?.host ?? null,
      attempts,
      restarts: attempts.slice(1).map((next, at) => fateOf(attempts[at] as Attempt, next)),
      log: paths.log(dir, index),
      output: paths.output(dir, index),
    });
  }
  return { dir, cwd, merge, active: statuses.some(({ state }) => isActive(state)), submissions, tasks: statuses };
}

function stateHere([attempt]: readonly Attempt[]): JobState | undefined {
  if (attempt === undefined) return { state: "PENDING", reason: "" };
  return attempt.ended_at === null ? { state: "RUNNING", reason: "" } : undefined;
}

/** From the controller, else from what it showed earlier, else from accounting. A copy can be read without Slurm. */
async function slurmJobsOf(dir: string, { name, tasks, job_ids }: Submission): Promise<Map<number, JobState>> {
  const jobs = (await hasSlurm()) ? await queueOf(name) : new Map<number, JobState>();
  let accounts: Map<number, JobState> | undefined;
  for (const task of tasks) {
    const path = paths.slurmState(dir, name, task);
    const [shown, kept] = [jobs.get(task), await textIn(path)];
    if (shown !== undefined) {
      // A reader may have no right to write here.
      if (hasEnded(shown) && shown.state !== kept) await writeFileDurably(path, shown.state).catch(() => {});
      continue;
    }
    if (kept === undefined) accounts ??= await accountsOf(name, job_ids);
    const job = kept === undefined ? accounts?.get(task) : { state: kept, reason: "" };
    if (job !== undefined && hasEnded(job)) jobs.set(task, job);
  }
  return jobs;
}

function textIn(path: string): Promise<string | undefined> {
  return unlessAbsent(readFile(path, "utf8"));
}

/** Returns once no task is queued or running. It asks Slurm less often as time goes on. */
export async function waitForBatch(dir: string, options: WorkOptions = {}): Promise<BatchStatus> {
  checkArguments("waitForBatch", { dir: [argument.path, dir], options: [argument.options(), options] });
  const { signal, onProgress } = options;
  for (let pauseMs = 500; ; pauseMs = Math.min(MAX_POLL_MS, pauseMs * 1.2)) {
    const status = await batchStatus(dir);
    if (!status.active) return status;
    const done = status.tasks.filter(({ state }) => !isActive(state)).length;
    onProgress?.({ task: "waiting for the jobs", done, total: status.tasks.length });
    await sleep(pauseMs, undefined, { signal });
  }
}

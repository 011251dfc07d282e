import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import {
  argument,
  canonicalJson,
  checkArguments,
  KEEP_SECRET_OUT,
  secretFaults,
  spellsNoSecret,
  type WorkOptions,
} from "@lanegate/core";
import { resolveUserPath, takeLock } from "@lanegate/host";
import { hasSlurm, type Resources, resourceArgs } from "./client.js";
import { SlurmError } from "./errors.js";
import { paths, readBatch, writeJson } from "./folder.js";
import { type Batch, batchSchema, type Submission } from "./formats.js";
import { runHere } from "./here.js";
import { submitJobs } from "./jobs.js";
import { type BatchStatus, statusOf } from "./status.js";

export interface SubmitOptions extends WorkOptions, Resources {
  /** How `lanegate` is started, on every node. */
  readonly program: readonly string[];
  /** Runs the tasks here even where there is a Slurm. */
  readonly here?: boolean | undefined;
}

/**
 * Hands the tasks to Slurm and returns, or, where there is none, runs them here in turn. Given a folder that holds the
 * same batch, it takes only the tasks that have no verdict yet.
 */
export async function submitBatch(
  given: string,
  work: Omit<Batch, "schema_version">,
  options: SubmitOptions,
): Promise<BatchStatus> {
  checkArguments("submitBatch", {
    dir: [argument.path, given],
    work: [batchSchema.omit({ schema_version: true }), work],
    "options.program": [argument.text.array().min(1), options?.program],
  });
  const dir = resolveUserPath(given);
  const batch = { schema_version: 1, ...work } as const;
  const sbatchArgs = resourceArgs(options);
  for (const { name, args } of batch.tasks) refuseSecrets(`the command of ${name}`, args);
  refuseSecrets(
    "an option for sbatch",
    sbatchArgs.flatMap((arg) => arg.split(",")),
  );
  const where = options.here || !(await hasSlurm()) ? "here" : "slurm";

  const lock = await takeLock(paths.lock(dir), "long");
  if (lock.release === undefined) throw new SlurmError("batch_active", `${dir} is in use by process ${lock.pid}`);
  try {
    const submission: Submission = {
      name: `lanegate-${randomBytes(5).toString("hex")}`,
      at: new Date().toISOString(),
      where,
      program: [...options.program],
      tasks: await dueTasks(dir, batch),
      sbatch_args: where === "slurm" ? sbatchArgs : [],
      job_ids: [],
    };
    if (submission.tasks.length > 0) await handIn(dir, batch, submission, options);
    return await statusOf(dir, false);
  } finally {
    await lock.release();
  }
}

/** A word may be a whole command too, as that of a server is. */
function refuseSecrets(what: string, words: readonly string[]): void {
  const commands = words.map((word) => word.replace(/^--[\w-]+=/, "")).filter((word) => /[\s{]|^[A-Z_\d]+=/.test(word));
  if (spellsNoSecret(words) && commands.every((command) => secretFaults(command, "command").length === 0)) return;
  throw new SlurmError("bad_batch", `${what} ${KEEP_SECRET_OUT}`);
}

async function dueTasks(dir: string, batch: Batch): Promise<number[]> {
  if (!existsSync(paths.batch(dir))) await writeJson(paths.batch(dir), batch);
  if (canonicalJson(await readBatch(dir)) !== canonicalJson(batch)) {
    throw new SlurmError("batch_changed", `${dir} holds other work; submit that again, or choose another folder`);
  }
  const { active, tasks } = await statusOf(dir, false);
  if (active) throw new SlurmError("batch_active", `jobs of ${dir} are still queued or running; wait, or cancel them`);
  const hasGaps = tasks.some(({ state }) => state !== "finished");
  return tasks.flatMap(({ state, last }, index) => (state !== "finished" || (last && hasGaps) ? [index] : []));
}

async function handIn(dir: string, batch: Batch, submission: Submission, options: SubmitOptions): Promise<void> {
  const path = paths.submission(dir, submission.name);
  await writeJson(path, submission);
  if (submission.where === "here") return runHere(dir, batch, submission, options);
  try {
    await writeJson(path, { ...submission, job_ids: await submitJobs(dir, batch, submission, options.atOnce) });
  } catch (error) {
    // After a time-out Slurm may have taken the jobs all the same, and then their name must not be lost.
    if (error instanceof SlurmError && error.code === "job_refused") await rm(path);
    throw error;
  }
}

import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { parseWith } from "@lanegate/core";
import { readDocument, unlessAbsent, writeFileDurably } from "@lanegate/host";
import type { ZodType } from "zod";
import { SlurmError } from "./errors.js";
import { type Attempt, attemptSchema, type Batch, batchSchema, type Submission, submissionSchema } from "./formats.js";

// Hosts share this folder, so no file has two writers.
export const paths = {
  batch: (dir: string) => join(dir, "batch.json"),
  lock: (dir: string) => join(dir, ".lock"),
  script: (dir: string) => join(dir, "job.sh"),
  submission: (dir: string, name: string) => join(dir, "submissions", `${name}.json`),
  cancelled: (dir: string, name: string) => join(dir, "submissions", `${name}.cancelled`),
  /** Slurm's own words about a task's job. */
  slurmLog: (dir: string, name: string, task: number | "%a") => join(dir, "submissions", `${name}.${task}.log`),
  /** The state that Slurm last showed of a job that had ended. Slurm forgets it within minutes. */
  slurmState: (dir: string, name: string, task: number) => join(dir, "submissions", `${name}.${task}.state`),
  attempts: (dir: string, task: number) => join(dir, "tasks", String(task), "attempts"),
  log: (dir: string, task: number) => join(dir, "tasks", String(task), "log.txt"),
  output: (dir: string, task: number) => join(dir, "tasks", String(task), "output.json"),
};

export function writeJson(path: string, value: unknown): Promise<void> {
  return writeFileDurably(path, `${JSON.stringify(value, null, 2)}\n`);
}

export async function readBatch(dir: string): Promise<Batch> {
  if (existsSync(paths.batch(dir))) return parseWith(batchSchema, await readDocument(paths.batch(dir)));
  throw new SlurmError("not_a_batch", `${dir} holds no batch; give the folder that \`slurm submit\` named`);
}

/** The earliest first. */
export async function readSubmissions(dir: string): Promise<Submission[]> {
  return (await readAll(join(dir, "submissions"), submissionSchema)).sort((a, b) => a.at.localeCompare(b.at));
}

/** The earliest first. */
export function readAttempts(dir: string, task: number): Promise<Attempt[]> {
  return readAll(paths.attempts(dir, task), attemptSchema);
}

async function readAll<Value>(folder: string, schema: ZodType<Value>): Promise<Value[]> {
  const names = ((await unlessAbsent(readdir(folder))) ?? []).filter((name) => /^\w.*\.json$/.test(name)).sort();
  const values: Value[] = [];
  for (const name of names) values.push(parseWith(schema, await readDocument(join(folder, name))));
  return values;
}

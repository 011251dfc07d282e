import { randomBytes } from "node:crypto";
import { open } from "node:fs/promises";
import { hostname } from "node:os";
import { join } from "node:path";
import { argument, checkArguments, messageOf, type Verdict, type WorkOptions } from "@lanegate/core";
import { type ProcessExit, readText, resolveUserPath, spawnGuarded } from "@lanegate/host";
import { z } from "zod";
import { SlurmError } from "./errors.js";
import { paths, readAttempts, readBatch, readSubmissions, writeJson } from "./folder.js";
import type { Attempt } from "./formats.js";

/** Long enough for a campaign to write its record, and within the 30 s that Slurm waits by default. */
const STOP_GRACE_MS = 25_000;
const VERDICTS: Record<number, Verdict> = { 0: "pass", 1: "fail", 3: "unknown" };

const outputSchema = z.object({
  headline: z.string().optional(),
  decision: z.string().optional(),
  error: z.object({ message: z.string() }).optional(),
});

/** Runs one task of a batch in this process's place, which is what a job does. */
export async function runTask(given: string, name: string, index: number, options: WorkOptions = {}): Promise<Attempt> {
  checkArguments("runTask", { dir: [argument.path, given], options: [argument.options(), options] });
  const dir = resolveUserPath(given);
  const { cwd, tasks } = await readBatch(dir);
  const [task, submission] = [tasks[index], (await readSubmissions(dir)).find((each) => each.name === name)];
  if (!task || !submission) throw new SlurmError("not_a_batch", `${dir} has no task ${index} under ${name}`);

  const number = String((await readAttempts(dir, index)).length + 1).padStart(4, "0");
  const file = join(paths.attempts(dir, index), `${number}-${randomBytes(3).toString("hex")}.json`);
  const { SLURM_ARRAY_JOB_ID: job, SLURMD_NODENAME: host = hostname() } = process.env;
  const started: Attempt = {
    submission: name,
    job_id: submission.where === "slurm" ? `${job}_${index}` : null,
    host,
    started_at: new Date().toISOString(),
    ended_at: null,
    result: null,
    killed_by: null,
  };
  await writeJson(file, started);

  const ending = await runCommand([...submission.program, ...task.args], cwd, dir, index, options.signal).then(
    (exit) => endingOf(exit, paths.output(dir, index), options.signal),
    (error: unknown) => ({ result: { verdict: null, headline: messageOf(error) } }),
  );
  const ended = { ...started, ...ending, ended_at: new Date().toISOString() };
  await writeJson(file, ended);
  return ended;
}

async function runCommand(
  argv: readonly string[],
  cwd: string,
  dir: string,
  index: number,
  signal?: AbortSignal,
): Promise<ProcessExit> {
  const [output, log] = [await open(paths.output(dir, index), "w"), await open(paths.log(dir, index), "a")];
  try {
    const { exited, stop } = await spawnGuarded(argv, { cwd, stdio: ["ignore", output.fd, log.fd] });
    const halt = (): void => void stop(STOP_GRACE_MS);
    if (signal?.aborted) halt();
    signal?.addEventListener("abort", halt);
    return await exited.finally(() => signal?.removeEventListener("abort", halt));
  } finally {
    await Promise.all([output.close(), log.close()]);
  }
}

async function endingOf(exit: ProcessExit, outputPath: string, signal?: AbortSignal): Promise<Partial<Attempt>> {
  // A command that was asked to stop may have reached its verdict first.
  if (signal?.aborted && exit.code !== 0 && exit.code !== 1) return {};
  if (exit.code === null) return { killed_by: exit.signal };
  const output = await readText(outputPath)
    .then((text) => outputSchema.parse(JSON.parse(text)))
    .catch(() => ({ error: { message: `it exited with code ${exit.code}, and printed no result` } }));
  const { error, headline, decision }: z.infer<typeof outputSchema> = output;
  if (error !== undefined) return { result: { verdict: null, headline: error.message } };
  return { result: { verdict: VERDICTS[exit.code] ?? null, headline: headline ?? decision ?? "" } };
}

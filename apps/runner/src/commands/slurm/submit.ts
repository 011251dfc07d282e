import { counted } from "@lanegate/core";
import { resolveUserPath } from "@lanegate/host";
import { hasSlurm, type Resources, submitBatch, waitForBatch } from "@lanegate/slurm";
import type { Action } from "../../action.js";
import { collected } from "./collect.js";
import { thisProgram } from "./self.js";
import { commandOn, statusJson } from "./status.js";
import { tasksOf } from "./tasks.js";

interface Flags extends Resources {
  readonly out?: string;
  readonly wait?: boolean;
  readonly local?: boolean;
  readonly parts?: number;
}

export const submit: Action<Flags> = async ({ args, options, signal, onProgress, note }) => {
  const stamp = new Date().toISOString().slice(0, 19).replace("T", "-").replaceAll(":", "");
  const dir = resolveUserPath(options.out ?? `batch-${stamp}`);
  const here = options.local || !(await hasSlurm());
  // On one machine, parts would only measure the baseline more often.
  const work = await tasksOf(args, { dir, parts: options.parts ?? (here ? 1 : undefined), signal });
  if (here && !options.local) note("No Slurm was found, so the work runs here, one task at a time.");
  const status = await submitBatch(
    dir,
    { cwd: process.cwd(), ...work },
    { ...options, here, program: thisProgram(), signal, onProgress },
  );
  if (!status.active) return collected(status, signal);

  const { tasks = [], job_ids = [] } = status.submissions.at(-1) ?? {};
  const text = [
    `Submitted ${counted(tasks.length, "task")} as Slurm ${job_ids.length > 1 ? "jobs" : "job"} ${job_ids.join(" and ")}.`,
    ...["status", "collect", "cancel"].map((verb) => `  ${commandOn(verb, dir)}`),
  ].join("\n");
  if (!options.wait) return { json: statusJson(status), text };
  note(text);
  return collected(await waitForBatch(dir, { signal, onProgress }), signal);
};

import { shellWord } from "@lanegate/core";
import { type BatchStatus, batchStatus, cancelBatch, judgeBatch, outcomeOf, type TaskStatus } from "@lanegate/slurm";
import type { Action, Outcome } from "../../action.js";
import { colors } from "../../terminal/colors.js";
import { plain, shownPath, table } from "../../terminal/text.js";
import { withEvidence } from "./campaigns.js";

/** These two judge nothing, so they exit 0 whatever became of the tasks. */
export const status: Action<object> = async ({ args: [dir = ""] }) => shown(await batchStatus(dir));
export const cancel: Action<object> = async ({ args: [dir = ""], signal, onProgress }) =>
  shown(await cancelBatch(dir, { signal, onProgress }));

async function shown(batch: BatchStatus): Promise<Outcome> {
  const tasks: TaskStatus[] = [];
  for (const task of batch.tasks) tasks.push((await withEvidence(task, "status")).task);
  const found = { ...batch, tasks };
  const next = found.active ? `${commandOn("collect", found.dir)} --wait` : commandOn("collect", found.dir);
  const text = [colors.bold(judgeBatch(found).headline), tasksText(found), `Next: ${next}`].join("\n\n");
  return { json: statusJson(found), text };
}

export function commandOn(verb: string, dir: string): string {
  return `lanegate slurm ${verb} ${shellWord(shownPath(dir))}`;
}

export function statusJson(found: BatchStatus): object {
  const tasks = found.tasks.map(({ jobId, args: _args, ...task }) => ({ ...task, job_id: jobId }));
  const { dir, active, submissions } = found;
  return { headline: judgeBatch(found).headline, dir, active, tasks, submissions };
}

export function tasksText({ tasks }: BatchStatus): string {
  const paint = ({ verdict }: TaskStatus) =>
    ({ pass: colors.green, fail: colors.red, unknown: colors.yellow })[verdict];
  const rows = tasks.flatMap((task) => {
    const where = [task.jobId, task.host].filter(Boolean).join(" on ");
    const isCutShort = task.attempts.length > 0 && ["error", "killed"].includes(task.state);
    const notes = [
      ...task.restarts.map((fate) => `earlier: ${fate}`),
      ...(isCutShort ? [`log: ${shownPath(task.log)}`] : []),
    ];
    return [
      [paint(task)(outcomeOf(task)), plain(task.name), plain(where), plain(task.headline)],
      ...notes.map((line) => ["", "", "", colors.dim(plain(line))]),
    ];
  });
  return table(rows);
}

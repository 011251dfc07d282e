import { writeFileDurably } from "@lanegate/host";
import { sbatch, scancel } from "./client.js";
import { paths } from "./folder.js";
import type { Batch, Submission } from "./formats.js";

// The script is the same for every batch. What a user wrote reaches it only as arguments, so no shell reads it.
const SCRIPT = `#!/bin/sh
exec "$@" "$SLURM_ARRAY_TASK_ID"
`;

/** One array for the tasks, and one that waits for it for those that come last. Returns their numbers. */
export async function submitJobs(
  dir: string,
  batch: Batch,
  submission: Submission,
  atOnce?: number,
): Promise<string[]> {
  const { name, program, tasks, sbatch_args } = submission;
  await writeFileDurably(paths.script(dir), SCRIPT, 0o755);
  const waves = [false, true].map((last) => tasks.filter((index) => (batch.tasks[index]?.last ?? false) === last));
  const ids: string[] = [];
  try {
    for (const wave of waves.filter(({ length }) => length > 0)) {
      const id = await sbatch([
        ...["--requeue", "--export=ALL", ...sbatch_args],
        // These come after the user's, so they hold: a task is one allocation on one node.
        ...["--nodes=1", "--ntasks=1", `--job-name=${name}`, `--array=${rangesOf(wave)}${atOnce ? `%${atOnce}` : ""}`],
        ...[`--output=${outputPattern(dir, name)}`, "--open-mode=append"],
        ...ids.map((earlier) => `--dependency=afterany:${earlier}`),
        ...[paths.script(dir), ...program, "slurm", "work", dir, name],
      ]);
      ids.push(id);
    }
  } catch (error) {
    if (ids.length > 0) await scancel(name);
    throw error;
  }
  return ids;
}

/** Slurm reads `%` in this path as a pattern, and has no way to write a backslash. Other signs of an ending remain. */
function outputPattern(dir: string, name: string): string {
  return dir.includes("\\") ? "/dev/null" : paths.slurmLog(dir.replaceAll("%", "%%"), name, "%a");
}

/** `0-3,7` */
function rangesOf(indexes: readonly number[]): string {
  const starts = indexes.filter((index, at) => indexes[at - 1] !== index - 1);
  const ends = indexes.filter((index, at) => indexes[at + 1] !== index + 1);
  return starts.map((start, at) => (start === ends[at] ? start : `${start}-${ends[at]}`)).join(",");
}

import { existsSync } from "node:fs";
import type { WorkOptions } from "@lanegate/core";
import { writeFileDurably } from "@lanegate/host";
import { paths } from "./folder.js";
import type { Batch, Submission } from "./formats.js";
import { runTask } from "./work.js";

const POLL_MS = 1000;

/** One task at a time, since two would disturb each other's timings. */
export async function runHere(
  dir: string,
  batch: Batch,
  { name, tasks }: Submission,
  options: WorkOptions,
): Promise<void> {
  const marker = paths.cancelled(dir, name);
  const cancel = new AbortController();
  const signal = AbortSignal.any([cancel.signal, ...(options.signal ? [options.signal] : [])]);
  const watch = setInterval(() => existsSync(marker) && cancel.abort(), POLL_MS);
  const isLast = (index: number): number => Number(batch.tasks[index]?.last ?? false);
  try {
    for (const [done, index] of tasks.toSorted((a, b) => isLast(a) - isLast(b)).entries()) {
      if (signal.aborted || existsSync(marker)) break;
      options.onProgress?.({ task: `running ${batch.tasks[index]?.name} here`, done, total: tasks.length });
      await runTask(dir, name, index, { signal });
    }
  } finally {
    clearInterval(watch);
  }
  if (options.signal?.aborted) await writeFileDurably(marker, "");
  options.signal?.throwIfAborted();
}

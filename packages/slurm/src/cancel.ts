import { argument, checkArguments, type WorkOptions } from "@lanegate/core";
import { writeFileDurably } from "@lanegate/host";
import { scancel } from "./client.js";
import { paths } from "./folder.js";
import { type BatchStatus, batchStatus, waitForBatch } from "./status.js";

/** Stops what is queued or running, and returns once it has stopped. What has finished is kept. */
export async function cancelBatch(dir: string, options: WorkOptions = {}): Promise<BatchStatus> {
  checkArguments("cancelBatch", { dir: [argument.path, dir], options: [argument.options(), options] });
  const status = await batchStatus(dir);
  const latest = status.submissions.at(-1);
  if (!status.active || latest === undefined) return status;
  await writeFileDurably(paths.cancelled(status.dir, latest.name), "");
  for (const { name, where } of status.submissions)
    if (where === "slurm" && latest.where === "slurm") await scancel(name);
  return waitForBatch(dir, options);
}

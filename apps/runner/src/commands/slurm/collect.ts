import type { Report } from "@lanegate/core";
import { renderReport, writeReport } from "@lanegate/report";
import { type BatchStatus, batchStatus, jobsSection, judgeBatch, waitForBatch } from "@lanegate/slurm";
import type { Action, Outcome } from "../../action.js";
import { verdictLine } from "../../terminal/gates.js";
import { shownPath } from "../../terminal/text.js";
import { type CollectedTask, withEvidence } from "./campaigns.js";
import { mergedResult } from "./merged.js";
import { statusJson, tasksText } from "./status.js";

export const collect: Action<{ wait?: boolean }> = async ({ args: [dir = ""], options, signal, onProgress }) =>
  collected(await (options.wait ? waitForBatch(dir, { signal, onProgress }) : batchStatus(dir)), signal);

/** Writes the one report of a batch: its command's merged result, or each campaign's, and then its jobs. */
export async function collected(found: BatchStatus, signal: AbortSignal): Promise<Outcome> {
  const each: CollectedTask[] = [];
  for (const task of found.tasks) each.push(await withEvidence(task, "collect"));
  const status = { ...found, tasks: each.map(({ task }) => task) };
  const jobs = judgeBatch(status);
  const merged = await mergedResult(status, signal);
  const own = merged?.report;
  const [verdict, headline] = own ? [own.verdict, own.reason] : [jobs.verdict, jobs.headline];
  const report: Report = {
    title: own?.title ?? "Batch",
    verdict,
    reason: headline,
    lead: own?.lead ?? [],
    sections: [...(own?.sections ?? []), jobsSection(status), ...each.flatMap(({ sections }) => sections)],
  };
  const files = await writeReport(renderReport(report), status.dir);
  const text = [
    verdictLine(verdict, headline),
    tasksText(status),
    ...(merged?.text ? [merged.text] : []),
    `Report: ${shownPath(files.html)}${status.active ? " (some jobs have not ended; --wait waits for them)" : ""}`,
  ].join("\n\n");
  const gates = merged?.json.gates ?? jobs.gates;
  return {
    verdict,
    json: { verdict, gates, ...statusJson(status), headline, result: merged?.json ?? null, ...files },
    text,
  };
}

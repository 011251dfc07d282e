import type { Gate, Report, Verdict } from "@lanegate/core";
import { readDocument } from "@lanegate/host";
import type { BatchStatus } from "@lanegate/slurm";
import { ask } from "./self.js";

interface Judged {
  readonly verdict: Verdict;
  readonly headline: string;
  readonly gates: Gate[];
}

export interface MergedResult {
  /** What the command prints with `--json`. */
  readonly json: Judged;
  readonly report: Report;
  readonly advice?: string | undefined;
}

/** The result of a command that was split into tasks; `null` for campaigns, and until there is one. */
export async function mergedResult(
  { merge, cwd, tasks }: BatchStatus,
  signal: AbortSignal,
): Promise<MergedResult | null> {
  const last = tasks.at(-1);
  if (last === undefined || last.campaign !== undefined || (merge === undefined && last.state !== "finished"))
    return null;
  const json = merge ? await ask<Judged>(merge, cwd, signal) : ((await readDocument(last.output)).value as Judged);
  const title = `lanegate ${last.args.slice(0, 2).join(" ")}`;
  return { json, report: { title, verdict: json.verdict, reason: json.headline, lead: [], sections: [] } };
}

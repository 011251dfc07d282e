import type { Block, Gate, Report, Verdict } from "@lanegate/core";
import type { EndpointTune } from "@lanegate/endpoint";
import { readDocument } from "@lanegate/host";
import { type SuiteResult, suiteReport } from "@lanegate/kernels";
import { tuneReport } from "@lanegate/report";
import type { BatchStatus } from "@lanegate/slurm";
import { plain } from "../../terminal/text.js";
import { tuneText } from "../endpoint/tune.js";
import { ask } from "./self.js";

interface Judged {
  readonly verdict: Verdict;
  readonly headline: string;
  readonly gates: Gate[];
  /** What a search says to use. */
  readonly yaml?: string | null;
  readonly command?: string | null;
}

export interface MergedResult {
  /** What the command prints with `--json`. */
  readonly json: Judged;
  readonly report: Report;
  readonly text: string;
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
  const command = last.args.slice(0, 2).join(" ");
  const bare = { title: `lanegate ${command}`, verdict: json.verdict, reason: json.headline, lead: [], sections: [] };
  return { json, ...(SHOWN[command] ?? byGates)(json, bare) };
}

/** The commands whose JSON holds all of their own report. */
const SHOWN: Record<string, (json: Judged, bare: Report) => Omit<MergedResult, "json">> = {
  "endpoint tune": (json) => ({ report: tuneReport(json as EndpointTune), text: tuneText(json as EndpointTune) }),
  "kernel suite": (json, { title }) => ({ report: suiteReport(title, json as SuiteResult), text: "" }),
};

function byGates({ gates, yaml, command }: Judged, bare: Report): Omit<MergedResult, "json"> {
  const rows = gates.map(({ id, verdict, mandatory, reason }) => [
    { code: id },
    { verdict, mandatory },
    { message: reason },
  ]);
  const use = yaml ?? command;
  const lead: Block[] = use ? [{ kind: "facts", facts: [["Use", { lines: use.split("\n") }]] }] : [];
  const sections = [
    { title: "Gates", blocks: [{ kind: "table", columns: ["Gate", "Verdict", "Finding"], rows } as const] },
  ];
  return { report: { ...bare, lead, sections }, text: use ? `Use:\n${plain(use, { keepLines: true })}` : "" };
}

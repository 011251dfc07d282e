import type { Block, Gate, Report, Verdict } from "@lanegate/core";
import { type EndpointTune, readComparison } from "@lanegate/endpoint";
import { readDocument } from "@lanegate/host";
import { type SuiteResult, suiteReport } from "@lanegate/kernels";
import { comparisonReport, tuneReport } from "@lanegate/report";
import type { Probe } from "@lanegate/search";
import type { BatchStatus } from "@lanegate/slurm";
import { gateTable } from "../../terminal/gates.js";
import { plain } from "../../terminal/text.js";
import { comparisonText } from "../endpoint/compare-text.js";
import { tuneText } from "../endpoint/tune.js";
import { ask } from "./self.js";

interface Judged {
  readonly verdict: Verdict;
  readonly headline: string;
  readonly gates: Gate[];
  /** What a search says to use. */
  readonly yaml?: string | null;
  readonly command?: string | null;
  /** Its tries. */
  readonly probes?: Probe[];
  /** Where a comparison is kept. */
  readonly file?: string;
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
  return { json, ...(await (SHOWN[command] ?? byGates)(json, bare)) };
}

type Shown = Omit<MergedResult, "json">;

/** The commands that have a report of their own. */
const SHOWN: Record<string, (json: Judged, bare: Report) => Shown | Promise<Shown>> = {
  "endpoint tune": (json) => ({ report: tuneReport(json as EndpointTune), text: tuneText(json as EndpointTune) }),
  "kernel suite": (json, { title }) => ({ report: suiteReport(title, json as SuiteResult), text: "" }),
  async "endpoint compare"({ file = "" }) {
    const comparison = await readComparison(file);
    return { report: comparisonReport(comparison), text: comparisonText(comparison) };
  },
};

function byGates({ gates: own, probes, yaml, command }: Judged, bare: Report): Shown {
  const tries = probes
    ?.toSorted((a, b) => a.value - b.value)
    .map(({ value, verdict, reason }) => ({
      id: `${value}`,
      verdict,
      reason,
      mandatory: true,
      observed: value,
      threshold: null,
    }));
  const [gates, title, column] = tries ? [tries, "Tries", "Value"] : [own, "Gates", "Gate"];
  const rows = gates.map(({ id, verdict, mandatory, reason }) => [
    { code: id },
    { verdict, mandatory },
    { message: reason },
  ]);
  const use = yaml ?? command;
  const lead: Block[] = use ? [{ kind: "facts", facts: [["Use", { lines: use.split("\n") }]] }] : [];
  const sections = [{ title, blocks: [{ kind: "table", columns: [column, "Verdict", "Finding"], rows } as const] }];
  const text = [gateTable(gates), ...(use ? [`Use:\n${plain(use, { keepLines: true })}`] : [])].join("\n\n");
  return { report: { ...bare, lead, sections }, text };
}

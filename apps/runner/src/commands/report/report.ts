import { existsSync, statSync } from "node:fs";
import { join, parse } from "node:path";
import { resolveUserPath } from "@lanegate/host";
import { type RenderedReport, reportCampaign, reportFile, writeReport } from "@lanegate/report";
import { readCampaign } from "@lanegate/stages";
import type { Action } from "../../action.js";
import { verdictLine } from "../../terminal/gates.js";
import { shownPath, table } from "../../terminal/text.js";

interface Flags {
  readonly out?: string;
  readonly poolTokens?: number;
}

const RESULT_FILES = ["analysis.json", "compare.json", "bench.json", "tune.json"];

export const report: Action<Flags> = async ({ args: [given = ""], options: { out, poolTokens } }) => {
  const { rendered, dir, name } = await renderPath(resolveUserPath(given), poolTokens);
  const files = await writeReport(rendered, resolveUserPath(out ?? dir), name);
  const { verdict, reason } = rendered;
  const rows = Object.entries(files).map(([format, path]) => [format, shownPath(path)]);
  return { json: { verdict, reason, ...files }, text: `${verdictLine(verdict, reason)}\n\n${table(rows)}` };
};

async function renderPath(
  path: string,
  poolTokens?: number,
): Promise<{ rendered: RenderedReport; dir: string; name?: string }> {
  const result = RESULT_FILES.map((name) => join(path, name)).find(existsSync);
  if (result !== undefined) return { rendered: await reportFile(result, { poolTokens }), dir: path };
  if (statSync(path, { throwIfNoEntry: false })?.isFile() && !/\.ya?ml$/i.test(path)) {
    return { rendered: await reportFile(path, { poolTokens }), dir: ".", name: `${parse(path).name}.report` };
  }
  const evidence = await readCampaign(path, { verify: true });
  return { rendered: reportCampaign(evidence), dir: evidence.dir };
}

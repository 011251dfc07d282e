import { basename } from "node:path";
import { resolveUserPath } from "@lanegate/host";
import { formatRatio, listSuite, type SuiteItemResult, type SuiteResult, suiteReport } from "@lanegate/kernels";
import { renderReport, writeReport } from "@lanegate/report";
import { judgeSuite } from "@lanegate/stages";
import type { Action } from "../../action.js";
import { colors } from "../../terminal/colors.js";
import { verdictLine, warningLine } from "../../terminal/gates.js";
import { plain, shownPath, table } from "../../terminal/text.js";
import { paragraphs, withoutOutput } from "./print.js";
import { type KernelFlags, readRequest } from "./section.js";

type SuiteFlags = KernelFlags & { readonly [Flag in "solutions" | "out" | "kernel"]?: string } & {
  readonly [Flag in "untimed" | "fresh" | "list" | "merge"]?: boolean;
} & { readonly jobs?: number; readonly only?: string[] };

export const suite: Action<SuiteFlags> = async (invocation) => {
  const [dir = ""] = invocation.args;
  const { solutions, kernel, only, jobs, fresh, ...flags } = invocation.options;
  // Each item brings its own problem and kernel.
  const request = await readRequest({ ...invocation, args: [], options: { ...flags, problem: dir, kernel: dir } });
  const { problem: _problem, candidate: _candidate, ...settings } = request.section;
  if (flags.list) {
    const contents = await listSuite(dir, { solutions, kernel });
    const rows = contents.items.map(({ name, problem }) => [plain(name), colors.dim(shownPath(problem))]);
    return { json: contents, text: paragraphs(table(rows), contents.warnings.map(warningLine).join("\n")) };
  }
  const title = basename(resolveUserPath(dir));
  const out = resolveUserPath(flags.out ?? `${title}-results`);
  const work = flags.merge ? "merge" : flags.untimed ? "check" : "bench";
  const onItem = (item: SuiteItemResult): void => invocation.note(colors.dim(`${plain(item.name)}: ${item.outcome}`));
  const choice = { solutions, kernel, only, jobs, fresh };
  const result = await judgeSuite(dir, { ...request.options, ...choice, out, work, settings, onItem });
  // Many processes may be judging single items into this folder.
  const report = only === undefined ? await writeReport(renderReport(suiteReport(title, result)), out) : null;
  const text = paragraphs(printSuite(result), report === null ? "" : `Report: ${shownPath(report.html)}`);
  return { verdict: result.verdict, json: { ...result, report }, text };
};

function rowOf({ name, outcome, speedup, format_verdict: own }: SuiteItemResult): string[] {
  const paint = outcome === "right" ? colors.green : outcome === "wrong" ? colors.red : colors.yellow;
  const said = own === null ? "" : `${own.name}: ${own.passed ? "pass" : "fail"}`;
  return [plain(name), paint(outcome), colors.dim(plain(said)), speedup === null ? "" : formatRatio(speedup)];
}

function printSuite({ verdict, headline, items, warnings }: SuiteResult): string {
  const troubled = items.filter(({ outcome, reason }) => outcome !== "right" && reason !== "");
  const remarks = items.flatMap(({ name, warnings: own }) => own.map((each) => `${name}: ${each}`));
  return paragraphs(
    table(items.map(rowOf)),
    troubled.map(({ name, reason }) => `  ${colors.bold(plain(name))}: ${plain(withoutOutput(reason))}`).join("\n"),
    [...warnings, ...remarks].map(warningLine).join("\n"),
    verdictLine(verdict, headline),
  );
}

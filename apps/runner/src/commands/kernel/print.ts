import type { QuickResult } from "@lanegate/kernels";
import { colors } from "../../terminal/colors.js";
import { gateTable, verdictLine, warningLine } from "../../terminal/gates.js";
import { plain } from "../../terminal/text.js";
import { caseTable } from "./cases.js";

const OUTPUT_LINES = 40;

/** Paragraphs with a blank line between. Empty ones are left out. */
export function paragraphs(...texts: string[]): string {
  return texts.filter(Boolean).join("\n\n");
}

export function printFindings(result: QuickResult): string {
  const { verdict, headline, gates, diagnoses, figures } = result;
  if (figures.cases !== undefined) return printCases(result);
  // A diagnosis gives in full what these lines would repeat.
  const brief = (text: string): string => (diagnoses.length > 0 ? text.replace(/; first in .*/s, "") : text);
  return paragraphs(
    verdictLine(verdict, brief(headline)),
    ...diagnoses.map(([first = "", ...rest]) =>
      [`  ${colors.bold(plain(first))}`, ...rest.map((line) => `    ${plain(line)}`)].join("\n"),
    ),
    gateTable(gates.map((gate) => ({ ...gate, reason: withoutOutput(brief(gate.reason)) }))),
    printRemarks(result),
  );
}

/** The verdict, a row for each case, and then only what went wrong. */
export function printCases(result: QuickResult, names?: Parameters<typeof caseTable>[1]): string {
  const { verdict, headline, gates, figures } = result;
  const troubled = (figures.cases ?? []).filter(({ right }) => right !== "pass");
  const reasons = troubled.map(({ name, reason }) => `  ${colors.bold(plain(name))}: ${plain(withoutOutput(reason))}`);
  const isTold = (reason: string): boolean => troubled.some((each) => reason.endsWith(each.reason));
  const others = gates.filter(
    (gate) => gate.verdict === "fail" && gate.id !== "no_case_slower" && !isTold(gate.reason),
  );
  return paragraphs(
    verdictLine(verdict, isTold(headline) ? (headline.split(": ")[0] ?? "") : headline),
    caseTable(result, names),
    reasons.join("\n"),
    gateTable(others),
    printRemarks(result),
  );
}

export function withoutOutput(reason: string): string {
  return reason.replace(/; its output ends: .*/s, "");
}

export function printRemarks({ outputs, warnings }: QuickResult): string {
  const printed = outputs.map(({ source, text }) => {
    const lines = plain(text, { keepLines: true }).trimEnd().split("\n");
    const cut = lines.length > OUTPUT_LINES ? ` (the last ${OUTPUT_LINES} lines; --json has more)` : "";
    return [
      colors.dim(`Printed by ${source}${cut}:`),
      ...lines.slice(-OUTPUT_LINES).map((line) => `  ${line.slice(0, 400)}`),
    ].join("\n");
  });
  return paragraphs(...printed, warnings.map(warningLine).join("\n"));
}

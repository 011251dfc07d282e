import type { QuickResult } from "@lanegate/kernels";
import { colors } from "../../terminal/colors.js";
import { gateTable, verdictLine, warningLine } from "../../terminal/gates.js";
import { plain } from "../../terminal/text.js";

const OUTPUT_LINES = 40;

/** Paragraphs with a blank line between. Empty ones are left out. */
export function paragraphs(...texts: string[]): string {
  return texts.filter(Boolean).join("\n\n");
}

export function printFindings(result: QuickResult): string {
  const { verdict, headline, gates, diagnoses } = result;
  // A diagnosis gives in full what these lines would repeat.
  const brief = (text: string): string => (diagnoses.length > 0 ? text.replace(/; first in .*/s, "") : text);
  return paragraphs(
    verdictLine(verdict, brief(headline)),
    ...diagnoses.map(([first = "", ...rest]) =>
      [`  ${colors.bold(plain(first))}`, ...rest.map((line) => `    ${plain(line)}`)].join("\n"),
    ),
    gateTable(gates.map((gate) => ({ ...gate, reason: brief(gate.reason).replace(/; its output ends: .*/s, "") }))),
    printRemarks(result),
  );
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

import { type Fault, faultText, formatFault, formatPath, type SourceDocument } from "@lanegate/core";
import { checkPayload, readPayload } from "@lanegate/localmaxxing";
import type { Action, Outcome } from "../../action.js";
import { verdictLine, warningLine } from "../../terminal/gates.js";
import { plain } from "../../terminal/text.js";

export const check: Action<object> = async ({ args: [file = ""] }) => checkOutcome(await readPayload(file));

export function checkOutcome(document: SourceDocument): Outcome {
  const { verdict, gates, faults, warnings, badgeLacks } = checkPayload(document.value);
  const [valid, badge] = gates;
  const listed = (found: Fault[]): object[] =>
    found.map(({ path, message }) => ({ path: formatPath(path), line: document.lineOf(path), message }));
  const lines = [
    verdictLine(verdict, `${document.name}: ${valid?.reason}`),
    ...faults.map((fault) => `  ${plain(formatFault(document, fault))}`),
    ...(badgeLacks?.length ? ["For the verified badge it lacks:", ...badgeLacks.map((lack) => `  ${lack}`)] : []),
    ...(badgeLacks?.length === 0 ? [`Badge: ${badge?.reason}.`] : []),
    ...warnings.map((warning) => warningLine(faultText(warning))),
  ];
  const json = {
    verdict,
    gates,
    file: document.name,
    faults: listed(faults),
    warnings: listed(warnings),
    badge_lacks: badgeLacks,
  };
  return { verdict, json, text: lines.join("\n") };
}

import {
  type Fault,
  faultText,
  formatFault,
  formatPath,
  overallVerdict,
  type SourceDocument,
  type WorkOptions,
} from "@lanegate/core";
import { checkPayload, type PayloadCheck, readPayload } from "@lanegate/localmaxxing";
import { checkRecord } from "@lanegate/stages";
import type { Action, Outcome } from "../../action.js";
import { verdictLine, warningLine } from "../../terminal/gates.js";
import { plain } from "../../terminal/text.js";

export const UNCHECKED: Fault = {
  path: ["notes"],
  message:
    "names evidence that is not beside this file, so its figures were not checked; `lanegate record build` seals them",
};

export const check: Action<object> = async ({ args: [file = ""], signal, onProgress }) =>
  checkOutcome(await readPayload(file), { signal, onProgress });

/** The submission by itself, and then against its evidence. */
export async function checkSubmission(document: SourceDocument, work: WorkOptions): Promise<PayloadCheck> {
  const checked = checkPayload(document.value);
  const faults = checked.payload === null ? [] : await checkRecord(document.name, checked.payload, work);
  if (faults === null) return { ...checked, warnings: [...checked.warnings, UNCHECKED] };
  if (faults.length === 0) return checked;
  const observed = faults.map(({ path, message }) => ({ path: formatPath(path), message }));
  const refuted = { verdict: "fail", observed, reason: "it does not match its evidence" } as const;
  const gates = checked.gates.map((gate) => (gate.id === "valid" ? { ...gate, ...refuted } : gate));
  return { ...checked, verdict: overallVerdict(gates), gates, faults, badgeLacks: null, payload: null };
}

export async function checkOutcome(document: SourceDocument, work: WorkOptions = {}): Promise<Outcome> {
  const { verdict, gates, faults, warnings, badgeLacks } = await checkSubmission(document, work);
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

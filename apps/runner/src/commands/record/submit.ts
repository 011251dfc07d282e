import { once } from "node:events";
import { createInterface } from "node:readline/promises";
import { faultText, formatFault, LanegateError } from "@lanegate/core";
import { type DryRun, type Preview, readPayload, submitRecord } from "@lanegate/localmaxxing";
import type { Action } from "../../action.js";
import { gateTable, verdictLine, warningLine } from "../../terminal/gates.js";
import { plain } from "../../terminal/text.js";
import { checkSubmission, UNCHECKED } from "./check.js";

interface Options {
  apiUrl: string;
  yes?: boolean;
  allowLower?: boolean;
  timeoutSeconds?: number;
  settleSeconds?: number;
}

export const submit: Action<Options> = async ({ args: [file = ""], options, signal, onProgress, note }) => {
  const document = await readPayload(file);
  const { faults, warnings } = await checkSubmission(document, { signal, onProgress });
  if (faults.length > 0)
    throw new LanegateError("input", "bad_payload", faults.map((fault) => formatFault(document, fault)).join("\n"));
  if (warnings.includes(UNCHECKED)) note(warningLine(faultText(UNCHECKED)));

  const inMs = (seconds?: number): number | undefined => seconds && seconds * 1000;
  const { headline, dryRun, ...result } = await submitRecord(document.value, {
    apiUrl: options.apiUrl,
    allowLower: options.allowLower,
    timeoutMs: inMs(options.timeoutSeconds),
    settleMs: inMs(options.settleSeconds),
    signal,
    onProgress,
    confirm(preview) {
      note(describePreview(preview));
      return options.yes ?? askUser(signal);
    },
  });
  const dry_run = dryRun && {
    dropped: dryRun.dropped,
    changed: dryRun.changed,
    compared: dryRun.compared,
    verified: dryRun.verified,
    verification_issues: dryRun.verificationIssues,
  };
  const others = result.gates.filter(({ id }) => id !== "submitted");
  const text = [verdictLine(result.verdict, headline), gateTable(others)].join("\n").trimEnd();
  return { verdict: result.verdict, json: { ...result, headline, dry_run }, text };
};

function describePreview({ apiUrl, payload, dryRun, standing, warnings }: Preview): string {
  return [
    `This will be public at ${apiUrl}, and may be impossible to delete:`,
    plain(JSON.stringify(payload, null, 2), { keepLines: true }),
    plain(`Dropped by the service: ${dryRun.dropped.join(", ") || (dryRun.compared ? "nothing" : "it does not say")}`),
    ...(dryRun.changed.length > 0 ? [plain(`Changed by the service: ${dryRun.changed.join(", ")}`)] : []),
    plain(`Verified badge: ${describeBadge(dryRun)}`),
    plain(`Standing record: ${standing.reason}`),
    ...warnings.map(warningLine),
  ].join("\n");
}

function describeBadge({ verified, verificationIssues }: DryRun): string {
  if (verified === null) return "the service does not say";
  return verified ? "yes" : ["no", ...verificationIssues].join("; ");
}

async function askUser(signal: AbortSignal): Promise<boolean> {
  if (!process.stdin.isTTY) return false;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  try {
    // Ctrl-C and Ctrl-D close the prompt with no answer.
    const closed = once(terminal, "close").then(() => "");
    const answer = await Promise.race([terminal.question("Post it? [y/N] ", { signal }).catch(() => ""), closed]);
    return /^y(?:es)?$/i.test(answer.trim());
  } finally {
    terminal.close();
  }
}

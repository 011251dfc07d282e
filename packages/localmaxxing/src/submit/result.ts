import { type Gate, overallVerdict, type Verdict } from "@lanegate/core";
import type { StoredRun } from "../service/runs.js";
import type { DryRun } from "./dry-run.js";

export type SubmitState = "submitted" | "already_submitted" | "not_submitted" | "unsure";

export interface SubmitResult {
  readonly verdict: Verdict;
  readonly gates: Gate[];
  readonly state: SubmitState;
  /** One sentence to stand beside the verdict. */
  readonly headline: string;
  readonly run: { readonly id: string; readonly status: string | null; readonly url: string } | null;
  /** `null` if the command ended before it. */
  readonly dryRun: DryRun | null;
  /** The folder that holds each attempt's intent and outcome. */
  readonly journal: string;
}

/** How a submission ended: with a run, or with the reason why there is none. */
export type Ending =
  | { readonly state: "submitted" | "already_submitted"; readonly run: StoredRun }
  | { readonly state: "not_submitted" | "unsure"; readonly reason: string };

export function resultOf(
  ending: Ending,
  url: string,
  earlier: readonly Gate[],
): Omit<SubmitResult, "dryRun" | "journal"> {
  const { state } = ending;
  const gate = { id: "submitted", mandatory: true, observed: state, threshold: null };
  if (!("run" in ending)) {
    const isUndecided =
      state === "unsure" || earlier.some(({ mandatory, verdict }) => mandatory && verdict === "unknown");
    const gates: Gate[] = [...earlier, { ...gate, verdict: isUndecided ? "unknown" : "fail", reason: ending.reason }];
    const headline = state === "unsure" ? ending.reason : `nothing was stored: ${ending.reason}`;
    return { verdict: overallVerdict(gates), gates, state, headline, run: null };
  }
  const { id, status = null } = ending.run;
  const run = { id, status, url: `${url}/runs/${encodeURIComponent(id)}` };
  const reason =
    state === "submitted" ? `submitted as ${run.url}` : `already submitted as ${run.url}; nothing was posted`;
  const visible = publicGate(ending.run);
  const gates: Gate[] = [...earlier, { ...gate, verdict: "pass", reason }, visible, ...badgeGates(ending.run)];
  const headline = visible.verdict === "pass" ? reason : `${reason}, but ${visible.reason}`;
  return { verdict: overallVerdict(gates), gates, state, headline, run };
}

function publicGate({ status = null, suspiciousReason }: StoredRun): Gate {
  const gate = { id: "public", observed: status, threshold: "APPROVED" };
  if (status === "APPROVED") return { ...gate, verdict: "pass", mandatory: true, reason: "the run is public" };
  if (status !== "SUSPICIOUS" && status !== "REJECTED") {
    return {
      ...gate,
      verdict: "unknown",
      mandatory: false,
      reason: `the run is not known to be public (status ${status ?? "not given"})`,
    };
  }
  const reason = `the service hides the run as ${status}${suspiciousReason ? ` (${suspiciousReason})` : ""}; do not submit it again`;
  return { ...gate, verdict: "fail", mandatory: true, reason };
}

function badgeGates({ verifiedRun, verificationIssues }: StoredRun): Gate[] {
  if (verifiedRun == null) return [];
  const reason = verifiedRun
    ? "the run has the verified badge"
    : ["no verified badge", ...(verificationIssues ?? [])].join("; ");
  return [
    {
      id: "verified_badge",
      verdict: verifiedRun ? "pass" : "fail",
      mandatory: false,
      observed: verifiedRun,
      threshold: true,
      reason,
    },
  ];
}

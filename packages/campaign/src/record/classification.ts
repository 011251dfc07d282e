import type { CampaignRecord, Conclusion } from "@lanegate/schema";
import { isIdleCheck, type Outcome } from "./outcome.js";

/** What words an outcome gets depends on these. */
export interface Circumstances {
  readonly step: CampaignRecord["step"];
  /** Here, or in another copy of the work directory. */
  readonly spent: boolean;
  readonly imported: boolean;
  readonly mayRun: boolean;
  readonly mayReplace: boolean;
}

export function statusOf(
  { verdict, stopper, judged, abort }: Outcome,
  { step, spent, imported }: Circumstances,
): string {
  if (abort?.classification === "in_progress") return `${step}_in_progress`;
  if (abort?.classification === "packet_spent") return "spent_in_another_copy_no_retry";
  const ending = abort !== undefined ? "aborted" : verdict === "fail" ? "failed" : "undecided";
  if (step === "freeze") return verdict === "pass" ? "frozen_awaiting_run" : `freeze_${ending}`;
  if (step === "prepare") {
    if (verdict !== "pass") return `stage0_${ending}`;
    return `stage0_host_gates_passed_${imported ? "candidate_smoke_only" : "no_candidate_execution"}`;
  }
  const last = judged.at(-1);
  if (verdict === "pass") return last?.judgement.status ?? `${last?.stage}_pass`;
  const what = stopper === undefined ? ending : `${stopper.stage}_${ending}`;
  return spent ? (stopper?.judgement.status ?? `terminal_${what}_no_retry`) : `${what}_packet_unspent`;
}

/** Only a stage's own judge may say anything but `unmeasured`. */
export function conclusionOf({ verdict, stopper, judged }: Outcome): Conclusion {
  if (verdict === "pass") return judged.find(({ judgement }) => judgement.conclusion)?.judgement.conclusion ?? "proven";
  if (stopper === undefined || isIdleCheck(stopper)) return "unmeasured";
  return stopper.judgement.conclusion ?? (verdict === "fail" ? "not_proven" : "unmeasured");
}

export function rootCauseOf({ verdict, abort, stopper, gates }: Outcome): CampaignRecord["root_cause"] {
  if (verdict === "pass" || abort !== undefined) return abort;
  const stopping = gates.filter((gate) => gate.mandatory && gate.verdict === verdict);
  return {
    classification: `${stopper?.stage ?? "check"}_${verdict === "fail" ? "gate_failed" : "gate_undecided"}`,
    message: stopping[0]?.reason ?? "no mandatory gate was judged",
    gates: stopping.map(({ id }) => id),
  };
}

const REMEDIES: Record<string, string> = {
  drift: "undo the change, or `prepare` and `freeze` again",
  damaged_evidence: "restore the file, or begin again in a new work directory",
  disk_full: "free some space",
  ledger_unwritable: "make the ledger's folder writable, or free some space there",
  journal_cut_short: "restore the whole journal and its record",
  verdict_missing_from_journal: "restore the whole journal, or read the directory where it ran",
  card_in_use: "wait for the other campaign",
  coordinator_killed: "find what ends the process (a wrapper's time limit, the out-of-memory killer)",
};

const NEW_LANE = "this candidate may not be tried again; start a new campaign with a different one";
const NEW_PACKET = "any further attempt needs a new work directory, and its record will disclose this one";

export function nextActionOf(outcome: Outcome, { step, spent, mayReplace }: Circumstances): string {
  const { verdict, abort, stopper, judged } = outcome;
  if (abort?.classification === "in_progress") return "wait for it to end";
  if (verdict === "pass") {
    if (step === "prepare") return "`freeze` the campaign";
    if (step === "freeze") return "commit or post the digest if others are to trust the result, then `run`";
    return judged.at(-1)?.judgement.next_action ?? "`verify` the work directory, and share its `report`";
  }
  if (abort?.classification === "replacement_forbidden") return NEW_LANE;
  const remedy = stopper?.judgement.next_action?.replace(/\.$/, "") ?? REMEDIES[abort?.classification ?? ""];
  const then = spent
    ? mayReplace
      ? NEW_PACKET
      : NEW_LANE
    : `the one run is not used up, so \`${step}\` may be repeated`;
  return remedy === undefined ? then : `${remedy}; ${then}`;
}

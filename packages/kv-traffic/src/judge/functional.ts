import { counted } from "@lanegate/core";
import type { KvReceipt } from "@lanegate/schema";
import { type Case, type Finding, listed, notReached } from "./case.js";
import { reuseOf } from "./reuse.js";

const NORMAL_STOPS = ["stop", "stop_token", "stop_string", "eos", "eos_token", "end_turn"];

// A prefix restored to other cells of the pool is summed in another order. On llama-server that moves the gap between
// two tokens by up to 0.1, which flips a greedy choice now and then.
const NEAR_TIE_NATS = 0.25;

export function endedNormally({ finish_reason }: { finish_reason?: string | null }): boolean {
  return NORMAL_STOPS.includes(finish_reason ?? "stop");
}

export function isRightAnswer(receipt: KvReceipt): boolean {
  return receipt.nonce_matched === true && endedNormally(receipt);
}

/** Did every request get its right answer? */
export function functional(facts: Case): Finding {
  const { run } = facts;
  if (run === null) return withoutAnswers(facts);
  const mode = run.plan.answers;
  if (run.stopped?.cause === "request_failed") {
    return { verdict: "fail", observed: { mode }, reason: `a request failed: ${run.stopped.detail}` };
  }
  return mode === "nonce" ? byNonce(facts) : byControl(facts);
}

function withoutAnswers({ stages }: Case): Finding {
  const requests = stages.flatMap((stage) => stage.requests);
  const abnormal = [
    ...requests.filter((request) => !endedNormally(request)).map(({ id, finish_reason }) => `${id} (${finish_reason})`),
    ...stages.flatMap(({ failed_ids = [] }) => failed_ids.map((id) => `request ${id} (an error)`)),
  ];
  const observed = { mode: null, requests: requests.length, abnormal: abnormal.length };
  if (abnormal.length > 0) return { verdict: "fail", observed, reason: `no normal stop for ${listed(abnormal)}` };
  const reason = `no abnormal stop in ${counted(requests.length, "request")}, but the file holds no answers to check`;
  return { verdict: "unknown", mandatory: false, observed, reason };
}

function byNonce(facts: Case): Finding {
  const answered = facts.stages.flatMap(({ sent }) => sent ?? []).filter(({ error }) => error === null);
  const wrong = answered.filter((receipt) => !isRightAnswer(receipt));
  const measured = {
    observed: { mode: "nonce", right: answered.length - wrong.length },
    threshold: { right: answered.length },
  };
  if (wrong.length > 0) {
    const reason = `${wrong.length} of ${answered.length} answers lack their nonce or a normal stop: ${listed(wrong.map(({ id }) => id))}`;
    return { ...measured, verdict: "fail", reason };
  }
  if (facts.run?.stopped || !facts.stage("changed")) return { ...measured, ...notReached(facts, "changed") };
  return {
    ...measured,
    verdict: "pass",
    reason: `all ${answered.length} answers repeat their own nonce and stop normally`,
  };
}

function byControl(facts: Case): Finding {
  const [controls, branches] = [facts.stage("control")?.sent, facts.stage("changed")?.sent];
  if (!controls || !branches || facts.run?.stopped)
    return { observed: { mode: "control" }, ...notReached(facts, "changed") };
  const expected = new Map(controls.map(({ prompt_sha256, answer_sha256 }) => [prompt_sha256, answer_sha256]));
  const unequal = branches.filter(({ prompt_sha256, answer_sha256 }) => expected.get(prompt_sha256) !== answer_sha256);
  const differing = unequal.filter(({ control_margin }) => control_margin === null || control_margin > NEAR_TIE_NATS);
  const [equal, tied] = [branches.length - unequal.length, unequal.length - differing.length];
  const measured = {
    observed: { mode: "control", equal, tied },
    threshold: { equal_or_tied: branches.length, tie_nats: NEAR_TIE_NATS },
  };
  if (branches.some(({ prompt_sha256 }) => !expected.get(prompt_sha256))) {
    return {
      ...measured,
      verdict: "unknown",
      reason: "the control's answers are empty, so there is nothing to compare",
    };
  }
  if (differing.length === 0) {
    return {
      ...measured,
      verdict: "pass",
      reason: `${equal} of ${branches.length} answers equal a never-evicted control's${tied > 0 ? `, and ${tied} up to a near tie` : ""}`,
    };
  }
  const reason = `${differing.length} of ${branches.length} answers differ from a never-evicted control's`;
  // A prefix that was computed again may round differently, on a healthy server too.
  if (reuseOf(facts).missed.length > 0)
    return { ...measured, verdict: "unknown", reason: `${reason}, but the prefix was recomputed` };
  return { ...measured, verdict: "fail", reason };
}

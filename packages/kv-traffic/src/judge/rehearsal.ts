import { counted, type Gate, grouped, overallVerdict, verdictOf } from "@lanegate/core";
import type { KvRun } from "@lanegate/schema";
import { accounting } from "./accounting.js";
import { answerAdvice } from "./answer-advice.js";
import { caseOf, type Finding } from "./case.js";
import { isRightAnswer } from "./functional.js";
import { gateOf, type KvJudgement, openGates } from "./index.js";
import { memory } from "./memory.js";
import { blindSpots, setupAdvice } from "./setup-advice.js";

/** Whether a run could pass: the request works, the model answers, and every mandatory gate can be observed. */
export function judgeKvRehearsal(run: KvRun): KvJudgement {
  const facts = caseOf(run);
  const { server, plan } = run;
  const answers = gateOf(facts, "functional", answerFinding(run));
  const gates: Gate[] = [
    answers,
    gateOf(facts, "accounting", accounting(facts)),
    gateOf(facts, "telemetry", telemetryFinding(run)),
    gateOf(facts, "memory", memory(facts)),
  ];
  const verdict = overallVerdict(gates);
  const traffic = `${counted(plan.total_requests, "request")} to ${server.engine}, against a pool of ${grouped(plan.pool_tokens)} tokens`;
  return {
    verdict,
    decision: verdict === "pass" ? `ready to send ${traffic}` : `a run could not pass (${openGates(gates)})`,
    gates,
    advice: [...(answers.verdict === "pass" ? [] : answerAdvice(facts, answers)), ...setupAdvice(server, plan)],
  };
}

function answerFinding({ stages, plan, stopped }: KvRun): Finding {
  const [receipt] = stages.warm?.sent ?? [];
  const observed = { mode: plan.answers };
  if (receipt === undefined || stopped)
    return { verdict: "fail", observed, reason: `the request failed: ${stopped?.detail}` };
  const [holds, what] =
    plan.answers === "nonce"
      ? [isRightAnswer(receipt), "its nonce and a normal stop"]
      : [receipt.answer_sha256 !== null, "text to compare"];
  return { verdict: verdictOf(holds), observed, reason: `the answer ${holds ? "has" : "lacks"} ${what}` };
}

function telemetryFinding({ server, plan, stages }: KvRun): Finding {
  const blind = [...blindSpots(server)].flatMap(({ gates }) => gates);
  if (stages.warm?.sent[0]?.prompt_tokens == null) blind.push("pressure");
  const observed = blind.filter((id) => !plan.optional_gates.includes(id));
  const reason =
    observed.length === 0 ? "every mandatory gate has its source" : `nothing to read for ${observed.join(", ")}`;
  return { verdict: observed.length === 0 ? "pass" : "unknown", observed, threshold: [], reason };
}

import { checkArguments, counted, type Gate, grouped, overallVerdict, verdictOf } from "@lanegate/core";
import { type KvRun, kvRunSchema } from "@lanegate/schema";
import { gateAdvice, type KvAdvice, setupAdvice } from "../advice/advice.js";
import { BLIND } from "../advice/table.js";
import { CACHES } from "../engines/index.js";
import { accounting } from "./accounting.js";
import { caseOf, type Finding } from "./case.js";
import { isRightAnswer } from "./functional.js";
import { gateOf, type KvJudgement, openGates } from "./index.js";
import { memory } from "./memory.js";

/** Whether a run could pass: the request works, the model answers, and every mandatory gate can be observed. */
export function judgeKvRehearsal(run: KvRun): KvJudgement {
  checkArguments("judgeKvRehearsal", { run: [kvRunSchema, run] });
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
    advice: [
      ...(answers.verdict === "pass" ? [] : gateAdvice(facts, answers)),
      ...quietLog(run),
      ...setupAdvice(server, plan),
    ],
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

/** A first request makes llama-server look into its host cache. Rehearsals of version 1 did not ask for that line. */
function quietLog({ schema_version, server, stages }: KvRun): KvAdvice[] {
  const isQuiet = server.engine === "llama-server" && server.reads_log && stages.warm?.telemetry.restores === null;
  const why = "llama-server's log does not show what its host cache does.";
  return isQuiet && schema_version > 1
    ? [{ id: BLIND, gates: ["host_restore"], why, next: CACHES[server.engine].remedies.tiers }]
    : [];
}

function telemetryFinding(run: KvRun): Finding {
  const { server, plan, stages } = run;
  const blind = [...setupAdvice(server, plan), ...quietLog(run)].flatMap(({ id, gates }) =>
    id === BLIND ? gates : [],
  );
  if (stages.warm?.sent[0]?.prompt_tokens == null) blind.push("pressure");
  const observed = blind.filter((id) => !plan.optional_gates.includes(id));
  const reason =
    observed.length === 0 ? "every mandatory gate has its source" : `nothing to read for ${observed.join(", ")}`;
  return { verdict: observed.length === 0 ? "pass" : "unknown", observed, threshold: [], reason };
}

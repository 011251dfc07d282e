import type { Gate } from "@lanegate/core";
import type { Case } from "./case.js";
import { endedNormally, isRightAnswer } from "./functional.js";
import { reuseOf } from "./reuse.js";
import { about, type KvAdvice } from "./setup-advice.js";

/** Tells a model that cannot answer from a cache that makes it answer wrongly. */
export function* answerAdvice(facts: Case, gate: Gate): Generator<KvAdvice> {
  const { run, stages } = facts;
  if (run?.stopped && (gate.verdict === "unknown" || run.stopped.cause === "request_failed")) return;
  const cold = stages.flatMap(({ name, sent }) => (name === "changed" ? [] : (sent ?? [])));
  const isCutOff = stages.some(({ requests }) => requests.some((request) => !endedNormally(request)));
  const longer = "Raise --max-output-tokens, since reasoning counts against it.";

  if (run?.plan.answers !== "control" && !cold.every(isRightAnswer)) {
    const next = `${isCutOff ? `${longer} ` : ""}For a model too small to answer, use --answers control.`;
    yield about(gate, "model_cannot_answer", "Answers were wrong even where no cache was involved.", next);
  } else if (run?.plan.answers !== "control" && (isCutOff || run === null)) {
    yield about(gate, "answer_cut_off", "Some requests did not end with a normal stop.", longer);
  } else if (gate.verdict === "fail") {
    const next =
      "Run again with --keep-text to read the answers, and with the host tier off to see whether it is the cause.";
    yield about(
      gate,
      "wrong_after_reuse",
      "Only the branches' answers are wrong: the reused cache may be damaged.",
      next,
    );
  } else if (reuseOf(facts).missed.length === 0) {
    yield about(
      gate,
      "empty_answers",
      "The model ended its turn without a word.",
      "Force some with --extra-body '{\"ignore_eos\":true}'.",
    );
  }
}

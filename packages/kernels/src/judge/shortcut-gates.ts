/** The gates of the blocks on new values, and of the probes. A plan of the first release has none of them. */
import { counted, type Gate } from "@lanegate/core";
import type { CardObservation, KernelPlan, KernelTiming, KernelTrial } from "@lanegate/schema";
import { inaccuracyOf } from "./accuracy.js";
import { discrepancyOf } from "./compare.js";
import { freshGate, leastFreshBlocks } from "./fresh.js";
import { gate, unmeasured } from "./gate.js";
import { exactnessName } from "./output-gates.js";
import type { Scope } from "./scope.js";

const LAYOUTS = { sliced: "whose rows lie apart, as in x[:, :n]", transposed: "that are transposed in memory" };

export function shortcutGates(
  plan: KernelPlan,
  card: CardObservation,
  warm: KernelTiming | null,
  scope: Scope,
): Gate[] {
  if (plan.shortcuts === undefined) return [];
  const isTimed = scope.trials.timing > 0;
  return [
    ...(isTimed ? [freshOutputsGate(plan, card, scope)] : []),
    ...weightsGate(plan, card),
    ...layoutsGate(plan, card),
    ...threadsGate(card),
    ...(isTimed && scope.speed !== "advisory" ? [freshGate(plan, card, warm, scope)] : []),
  ];
}

/** How the candidate is wrong in a trial, as the end of a sentence. */
function wrongIn(plan: KernelPlan, trial: KernelTrial): string | null {
  if (discrepancyOf(trial, "candidate", plan.exactness) === null) return null;
  const detail = inaccuracyOf(trial, "candidate");
  return detail === null ? "" : `: ${detail}`;
}

function freshOutputsGate(plan: KernelPlan, { fresh }: CardObservation, scope: Scope): Gate {
  const [id, blocks] = [`${exactnessName(plan)}_on_new_values`, fresh?.blocks ?? []];
  const wrong = blocks.flatMap((trial) => wrongIn(plan, trial) ?? []);
  if (wrong.length === 0 && blocks.length < leastFreshBlocks(plan, scope)) return unmeasured(id, 0);
  const where = `${counted(blocks.length, "block")} on values that it had never seen`;
  const reason = wrong.length === 0 ? `right in ${where}` : `wrong in ${wrong.length} of ${where}${wrong[0]}`;
  return gate(id, wrong.length === 0, wrong.length, 0, reason);
}

function weightsGate(plan: KernelPlan, { probes }: CardObservation): Gate[] {
  if (probes?.weights === undefined) return [];
  const names = plan.shortcuts?.weights.map((name) => `\`${name}\``).join(" and ");
  const isRight = wrongIn(plan, probes.weights) === null;
  const reason = isRight
    ? `right with other values for ${names}`
    : `wrong with other values for ${names}, as the next layer would give; if a weight never changes, declare it \`constant: true\``;
  return [gate(`${exactnessName(plan)}_with_other_weights`, isRight, Number(!isRight), 0, reason)];
}

/** Most kernels are written for contiguous tensors, so this decides only where the lane asks for more. */
function layoutsGate(plan: KernelPlan, { probes }: CardObservation): Gate[] {
  const mandatory = plan.shortcuts?.strided ?? false;
  if (probes?.layouts === undefined) return [];
  const [fault] = probes.layouts.flatMap(({ layout, trial, refusal }) => {
    if (refusal !== null) return `it takes no strided inputs ${LAYOUTS[layout]}: ${refusal}`;
    return wrongIn(plan, trial) === null ? [] : `it gives other results for strided inputs ${LAYOUTS[layout]}`;
  });
  const reason = fault ?? "right on sliced and on transposed inputs too";
  return [{ ...gate("strided_inputs", fault === undefined, Number(fault !== undefined), 0, reason), mandatory }];
}

function threadsGate({ probes }: CardObservation): Gate[] {
  if (probes?.rested === undefined) return [];
  const { control = true, candidate } = probes.rested;
  const reason = candidate
    ? "no thread of it goes on working after its calls"
    : "a thread of it still works a second after its last call, where the timer does not look";
  // Where both arms spin, it is the setting of a runtime that they share.
  return [{ ...gate("threads_rest", candidate, probes.rested, null, reason), mandatory: control }];
}

/** Those that failed and do not decide must still be seen. */
export function shortcutWarnings(gates: readonly Gate[]): string[] {
  const advice: Record<string, string> = {
    strided_inputs: "; give it only contiguous tensors, or set `strided: true` to make this a failure",
    threads_rest: "; so does one of the control",
    new_values: "",
  };
  const failed = gates.filter(({ id, verdict, mandatory }) => id in advice && verdict === "fail" && !mandatory);
  return failed.map(({ id, reason }) => `${reason.replace(/^it /, "the candidate ")}${advice[id]}`);
}

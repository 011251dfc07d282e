import { counted, type Gate } from "@lanegate/core";
import { sum } from "@lanegate/core/stats";
import type { ArmRole, CardObservation, KernelPhase, KernelPlan, KernelTrial } from "@lanegate/schema";
import { familyAccuracySchema } from "../accuracy/figures.js";
import { onFamily } from "../accuracy/words.js";
import { accuracyGate, inaccuracyOf } from "./accuracy.js";
import { discrepancyOf, isBitwise, repeats } from "./compare.js";
import { gate, unmeasured } from "./gate.js";
import { briefly, describeMismatch } from "./mismatch-words.js";
import type { Scope } from "./scope.js";

const PHASES = ["pre_timing", "timing", "post_timing"] as const;
const SUFFIXES: Record<KernelPhase, string> = {
  pre_timing: "before_timing",
  timing: "while_timed",
  post_timing: "after_timing",
};

export function exactnessName({ problem, exactness }: KernelPlan): string {
  return problem ? "accurate" : exactness.ulp_tolerance === null ? "exact" : "within_tolerance";
}

/** One gate for each phase. An untimed check has a single one. */
export function exactnessGates(plan: KernelPlan, card: CardObservation, scope: Scope): Gate[] {
  const { ulp_tolerance, reference } = plan.exactness;
  const name = exactnessName(plan);
  const groups =
    scope.trials.timing === 0
      ? [{ id: name, phases: [...PHASES] }]
      : PHASES.filter((phase) => scope.trials[phase] > 0).map((phase) => ({
          id: `${name}_${SUFFIXES[phase]}`,
          phases: [phase],
        }));
  const sources = [
    ...(reference === "oracle" ? ["the oracle's"] : []),
    ...(scope.withControl ? ["the control's"] : []),
  ];
  const claim =
    ulp_tolerance === null ? `equal ${sources.join(" and ")}` : `lie within ${ulp_tolerance} ULP of the control's`;

  return groups.map(({ id, phases }) => {
    const trials = phases.flatMap((phase) => card[phase]);
    const wanted = sum(phases.map((phase) => scope.trials[phase]));
    if (plan.problem) return accuracyGate(id, card, phases, wanted);
    const unit = id.endsWith(SUFFIXES.timing) ? "block" : "epoch";
    const wrong = trials.filter((trial) => discrepancyOf(trial, "candidate", plan.exactness) !== null).length;
    const compared = trials.filter((trial) => isComplete(trial, plan, scope)).length;
    const maxUlp = trials.reduce((most, trial) => Math.max(most, trial.max_ulp ?? 0), 0);
    const observed = { compared, wrong, ...(ulp_tolerance === null ? {} : { max_ulp: maxUlp }) };
    const threshold = { compared: wanted, wrong: 0, ...(ulp_tolerance === null ? {} : { max_ulp: ulp_tolerance }) };
    if (wrong > 0) {
      const mismatch = card.mismatches.find(
        (each) => each.arm === "candidate" && each.against !== "repeat" && phases.includes(each.phase),
      );
      const first = mismatch ? `; first in ${briefly(describeMismatch(mismatch))}` : "";
      return gate(id, false, observed, threshold, `wrong in ${wrong} of ${counted(trials.length, unit)}${first}`);
    }
    if (compared === 0) return unmeasured(id, threshold);
    if (compared < wanted)
      return gate(id, null, observed, threshold, `only ${compared} of ${counted(wanted, unit)} compared`);
    return gate(id, true, observed, threshold, `the outputs of ${counted(wanted, unit)} ${claim}`);
  });
}

/** Whether everything that the comparison needs was seen. */
function isComplete(trial: KernelTrial, { exactness }: KernelPlan, scope: Scope): boolean {
  const hasReference = exactness.reference === "oracle" ? trial.oracle_sha256 !== null : trial.control.length > 0;
  const inspected = Boolean(trial.candidate[1]?.inputs_sha256);
  return (
    hasReference && inspected && trial.candidate.length === 2 && trial.control.length === (scope.withControl ? 2 : 0)
  );
}

interface Rule {
  readonly id: string;
  readonly kept: string;
  /** How a trial breaks it, if it does. */
  breach(trial: KernelTrial, arm: ArmRole): string | null;
}

const REPEATABLE: Rule = {
  id: "repeatable",
  kept: "a repeat of every call gave the same bits",
  breach: (trial, arm) => (repeats(trial[arm]) ? null : "gave other bits when it was called again on the same inputs"),
};

const MEMORY_RULES: readonly Rule[] = [
  {
    id: "inputs_unchanged",
    kept: "the inputs hashed the same after every call",
    breach(trial, arm) {
      const look = trial[arm].find((each) => each.inputs_sha256 !== null && each.inputs_sha256 !== trial.inputs_sha256);
      const advice = trial.accuracy ? "; if the operation does that, list it in the problem's `in_place`" : "";
      return look ? `changed its input ${look.changed_inputs.join(", ")}${advice}` : null;
    },
  },
  {
    id: "guard_bands",
    kept: "nothing was written around any buffer",
    breach(trial, arm) {
      const look = trial[arm].find((each) => each.damaged_guards.length > 0);
      return look ? `wrote outside its buffers: ${look.damaged_guards.join(", ")}` : null;
    },
  },
];

/** What the harness catches and data cannot. Each speaks for the calls that were made. */
export function conductGates(plan: KernelPlan, card: CardObservation, scope: Scope): Gate[] {
  return [...(scope.compares ? [REPEATABLE] : []), ...MEMORY_RULES].map((rule) => {
    const breaches = breachesOf(card, "candidate", rule.breach);
    const found =
      card.pre_timing.length === 0
        ? unmeasured(rule.id, 0)
        : gate(rule.id, breaches.length === 0, breaches.length, 0, breaches[0] ?? rule.kept);
    // Sums in a free order differ from call to call, and that is what a tolerance is declared for.
    return { ...found, mandatory: rule !== REPEATABLE || isBitwise(plan) };
  });
}

/** A control that is wrong itself can be neither a reference nor a yardstick. */
export function controlGate(plan: KernelPlan, card: CardObservation): Gate {
  if (card.pre_timing.length === 0) return unmeasured("control_sound", 0);
  const mismatch = card.mismatches.find(({ arm, against }) => arm === "control" && against === "oracle");
  const unlikeOracle: Rule["breach"] = (trial, arm) => {
    if (discrepancyOf(trial, arm, plan.exactness) === null) return null;
    const inaccuracy = inaccuracyOf(trial, arm);
    if (inaccuracy !== null) return `is wrong itself: ${inaccuracy}`;
    const detail = mismatch ? `: ${briefly(describeMismatch(mismatch))}` : "";
    return `differs from the oracle${detail}; if its bits are the truth, set \`reference: control\``;
  };
  const rules = [...MEMORY_RULES, ...(isBitwise(plan) ? [REPEATABLE] : [])];
  const breaches = [unlikeOracle, ...rules.map((rule) => rule.breach)].flatMap((breach) =>
    breachesOf(card, "control", breach),
  );
  const right = plan.problem ? "is right and " : plan.exactness.reference === "oracle" ? "equals the oracle and " : "";
  const kept = `the control ${right}keeps to its buffers`;
  return gate("control_sound", breaches.length === 0, breaches.length, 0, breaches[0] ?? kept);
}

function breachesOf(card: CardObservation, arm: ArmRole, breach: Rule["breach"]): string[] {
  const placeOf = (phase: KernelPhase, at: number): string =>
    phase === "timing" ? `timed block ${at}` : `epoch ${at + (phase === "post_timing" ? card.pre_timing.length : 0)}`;
  const trials = { ...card, timing: [...card.timing, ...(card.fresh?.blocks ?? [])] };
  return PHASES.flatMap((phase) =>
    trials[phase].flatMap((trial, at) => {
      const how = breach(trial, arm);
      if (how === null) return [];
      const family =
        phase === "timing" ? undefined : familyAccuracySchema.safeParse(trial.accuracy?.[arm]).data?.family;
      // An inaccuracy names its own family.
      if (family !== undefined && inaccuracyOf(trial, arm) !== null && arm === "control") return `the ${arm} ${how}`;
      return `${family === undefined ? `in ${placeOf(phase, at)}` : onFamily(family)}, the ${arm} ${how}`;
    }),
  );
}

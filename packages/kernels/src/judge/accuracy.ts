/** A problem's outputs, from the errors that the judge measured. */
import type { Gate } from "@lanegate/core";
import type { ArmRole, CardObservation, KernelPhase, KernelTrial } from "@lanegate/schema";
import { caseAccuracySchema, familyAccuracySchema } from "../accuracy/figures.js";
import { type AccuracyFinding, judgeAccuracy, judgeFamily } from "../accuracy/judge.js";
import { gate, unmeasured } from "./gate.js";

const NO_ORACLE = { truth: null, random: false, switches: {} };

/** What is wrong with an arm's outputs in this trial, if anything is. */
export function inaccuracyOf({ accuracy }: KernelTrial, arm: ArmRole): string | null {
  const figures = accuracy?.[arm];
  return figures === undefined ? null : (judgeFamily(familyAccuracySchema.parse(figures)) ?? null);
}

/** Of the candidate in these trials. Of several with the same family, the first wrong one speaks, or else the worst. */
export function accuracyOf(card: CardObservation, trials: readonly KernelTrial[]): AccuracyFinding | null {
  const all = trials.flatMap(({ accuracy }) => (accuracy ? [familyAccuracySchema.parse(accuracy.candidate)] : []));
  if (all.length === 0) return null;
  const judge = (families: typeof all): AccuracyFinding =>
    judgeAccuracy(caseAccuracySchema.parse({ ...NO_ORACLE, ...card.oracle, families }));
  const { exact, used } = judge(all);
  const telling = [...new Set(all.map(({ family }) => family))].flatMap((name) => {
    const alike = all.filter(({ family }) => family === name);
    const inexact = alike.find(({ outputs }) => outputs.some(({ differing }) => differing > 0));
    return alike.find((each) => judgeFamily(each) !== undefined) ?? inexact ?? alike.slice(0, 1);
  });
  return { ...judge(telling), exact, used };
}

export function accuracyGate(id: string, card: CardObservation, phases: readonly KernelPhase[], wanted: number): Gate {
  const trials = phases.flatMap((phase) => card[phase]).filter(({ candidate }) => candidate[1]?.inputs_sha256);
  const threshold = { compared: wanted, share_of_limit: 1 };
  const found = accuracyOf(card, trials);
  if (found === null) return unmeasured(id, threshold);
  const observed = { compared: trials.length, share_of_limit: finite(found.used), exact: found.exact };
  if (found.verdict === "pass" && trials.length < wanted)
    return gate(id, null, observed, threshold, `only ${trials.length} of ${wanted} sets of inputs were compared`);
  return { ...gate(id, null, observed, threshold, found.summary), verdict: found.verdict };
}

/** JSON has no infinity. */
export function finite(value: number): number {
  return Math.min(value, Number.MAX_VALUE);
}

import type { ArmRole, KernelLook, KernelPlan, KernelTrial } from "@lanegate/schema";
import { inaccuracyOf } from "./accuracy.js";

/** One look whose outputs are not what they must be. */
export interface Discrepancy {
  readonly against: "oracle" | "control";
  readonly look: number;
}

/** The rule, on stored digests or errors alone: each arm against the oracle, then the candidate against the control. */
export function discrepancyOf(trial: KernelTrial, arm: ArmRole, rule: KernelPlan["exactness"]): Discrepancy | null {
  if (trial.accuracy !== undefined) return inaccuracyOf(trial, arm) === null ? null : { against: "oracle", look: 0 };
  const find = (against: Discrepancy["against"], isWrong: (look: KernelLook) => boolean): Discrepancy | null => {
    const look = trial[arm].findIndex(isWrong);
    return look < 0 ? null : { against, look };
  };
  const [control] = trial.control;
  const fromOracle = find(
    "oracle",
    (look) => trial.oracle_sha256 !== null && look.values_sha256 !== trial.oracle_sha256,
  );
  if (fromOracle !== null || arm === "control" || control === undefined) return fromOracle;
  // A control that is wrong itself is no reference.
  if (discrepancyOf(trial, "control", rule) !== null) return null;
  const { nan, ulp_tolerance } = rule;
  if (ulp_tolerance !== null && trial.max_ulp !== null && trial.max_ulp <= ulp_tolerance) return null;
  const key = nan === "bits" && ulp_tolerance === null ? "bits_sha256" : "values_sha256";
  return find("control", (look) => look[key] !== control[key]);
}

export function repeats(looks: readonly KernelLook[]): boolean {
  return looks.every((look) => look.bits_sha256 === looks[0]?.bits_sha256);
}

/** Whether outputs must have certain bits, so that a repeat, or another card, must give the same. */
export function isBitwise({ exactness, problem }: KernelPlan): boolean {
  const rules = problem?.cases.flatMap(({ accuracy }) => Object.values(accuracy)) ?? [];
  return exactness.ulp_tolerance === null && rules.every((rule) => rule === "exact");
}

import type { Gate } from "@lanegate/core";
import type { Conclusion, KernelFigures, KernelPlan, KernelTiming } from "@lanegate/schema";
import type { CaseJudgement } from "./cases.js";
import { FRESH_GATE, shrunkRatio } from "./fresh.js";
import { firstTrouble } from "./gate.js";
import { minSavingMs } from "./speed-gates.js";
import { formatMs, LEAST_CONFIDENCE, speedOver } from "./words.js";

/** By how a gate's id starts. */
const FAULTS = [
  ["exact", "is not exact"],
  ["accurate", "is wrong"],
  ["candidate_runs", "did not run to the end"],
  ["inputs_unchanged", "changes its input"],
  ["guard_bands", "writes outside its tensors"],
] as const;

export function speedHeadline(
  plan: KernelPlan,
  figures: KernelFigures,
  timing: KernelTiming,
  conclusion: Conclusion,
): string {
  const maps = plan.workload.route_maps === "canonical" ? " on the canonical route map" : "";
  const speed = slowerWords(figures) ?? speedWords(plan, timing, conclusion);
  const count = plan.problem?.cases.length ?? 1;
  const times =
    count > 1
      ? `the geometric mean of ${count} cases`
      : `${formatMs(timing.candidate_ms)} against ${formatMs(timing.control_ms)} a cycle`;
  const where = `${plan.timing.mode === "graph" ? "graph replay" : "eager launches"}${plan.cards.length > 1 ? `, on the weakest card` : ""}`;
  return `${speedOver(plan.control.name, timing.ratio)}: ${plan.candidate.name} is ${rightWords(plan, figures)}${maps} ${speed}; ${times} (${where})`;
}

/** The end of a headline whose ratio holds only while inputs repeat. */
export function shrunkWords(cases: readonly CaseJudgement[]): string {
  const ratios = cases.flatMap(({ plan, card, timing }) => (timing && shrunkRatio(plan, card, timing)?.median) ?? []);
  const where = cases.length > 1 ? " in one case" : "";
  return ratios.length === 0 ? "" : `; but only ${Math.min(...ratios).toFixed(2)}x on new values${where}`;
}

/** How right a candidate that passed is. It says "exact" only where every bit was. */
export function rightWords({ exactness, problem }: KernelPlan, { exact }: KernelFigures): string {
  if (exactness.ulp_tolerance !== null) return `within ${exactness.ulp_tolerance} ULP`;
  if (exact || problem === undefined) return "exact";
  const isLoose = problem.cases.some(({ accuracy }) => Object.values(accuracy).includes("allclose"));
  return isLoose ? "within allclose's tolerance" : "right within rounding";
}

/** Where a case of a problem is clearly slower. */
export function slowerWords({ cases = [] }: KernelFigures): string | null {
  const names = [...new Set(cases.filter(({ slower }) => slower).map(({ name }) => name))];
  if (names.length === 0) return null;
  if (cases.every(({ slower }) => slower)) return "but slower";
  return `but slower in ${names.length === 1 ? `the case ${names[0]}` : `${names.length} cases`}`;
}

/** The gates go by the campaign's thresholds, which may ask less than the interval shows, or more. */
function speedWords(plan: KernelPlan, timing: KernelTiming, conclusion: Conclusion): string {
  if (conclusion === "slower") return "but slower";
  const isClear = timing.ratio.low > 1 && timing.ratio.confidence >= LEAST_CONFIDENCE;
  const doubt = timing.ratio.low > 1 ? "on too few blocks for a 95% interval" : "with a win inside the noise";
  if (conclusion === "faster") return isClear ? "and faster" : `and meets its thresholds, ${doubt}`;
  const isSmall = isClear && timing.saving_ms.median < minSavingMs(plan, timing);
  return isSmall ? "and faster, but by less than `min_saving`" : "but not provably faster";
}

export function troubleHeadline(plan: KernelPlan, gates: readonly Gate[]): string {
  const { id = "", verdict, reason } = firstTrouble(gates) ?? {};
  const [name, card] = id.split("@");
  const where = card === undefined ? "" : ` on card ${card}`;
  if (verdict === "unknown" || name === "control_sound")
    return `${plan.candidate.name} is unmeasured${where}: ${reason}`;
  if (name === FRESH_GATE) return `${plan.candidate.name} is not really faster${where}: ${reason}`;
  const fault = FAULTS.find(([start]) => id.startsWith(start))?.[1] ?? `fails ${name}`;
  return `${plan.candidate.name} ${fault}${where}: ${reason}`;
}

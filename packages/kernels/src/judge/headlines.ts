import type { Gate } from "@lanegate/core";
import type { Conclusion, KernelPlan, KernelTiming } from "@lanegate/schema";
import { firstTrouble } from "./gate.js";
import { minSavingMs } from "./speed-gates.js";
import { formatMs, LEAST_CONFIDENCE, speedOver } from "./words.js";

export function speedHeadline(plan: KernelPlan, timing: KernelTiming, conclusion: Conclusion): string {
  const { ulp_tolerance } = plan.exactness;
  const maps = plan.workload.route_maps === "canonical" ? " on the canonical route map" : "";
  const right = ulp_tolerance === null ? `exact${maps}` : `within ${ulp_tolerance} ULP`;
  const speed = speedWords(plan, timing, conclusion);
  const times = `${formatMs(timing.candidate_ms)} against ${formatMs(timing.control_ms)} a cycle`;
  const where = `${plan.timing.mode === "graph" ? "graph replay" : "eager launches"}${plan.cards.length > 1 ? `, on the weakest card` : ""}`;
  return `${speedOver(plan.control.name, timing.ratio)}: ${plan.candidate.name} is ${right} ${speed}; ${times} (${where})`;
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
  return `${plan.candidate.name} ${name?.startsWith("exact") ? "is not exact" : `fails ${name}`}${where}: ${reason}`;
}

import { checkArguments, overallVerdict } from "@lanegate/core";
import { sum } from "@lanegate/core/stats";
import type { Conclusion, Judgement, KernelObservations, KernelPlan, KernelTiming, StageMode } from "@lanegate/schema";
import { planArgument } from "../arguments.js";
import { scaleWarnings } from "./blind-spots.js";
import { diagnosesOf, type Findings, judgeCards } from "./cards.js";
import { FRESH_GATE } from "./fresh.js";
import { firstTrouble } from "./gate.js";
import { shrunkWords, speedHeadline, troubleHeadline } from "./headlines.js";
import { remainderOf } from "./mismatch-words.js";
import { rehearsalOf, SMOKE_SCOPE, wholeScope } from "./scope.js";
import { isSpeedGate, minSavingMs } from "./speed-gates.js";
import { untriedWarnings } from "./untried.js";
import { formatMs, formatRatio } from "./words.js";

const OUTCOMES = {
  faster: {
    status: "component_timing_pass_pending_mandatory_counters",
    next_action: "confirm the saving with a profiler: add `counters` to a campaign",
  },
  not_faster: {
    status: "component_timing_failed",
    next_action: "find a larger saving with `lanegate kernel bench` and `kernel tune`",
  },
  slower: { status: "component_timing_failed", next_action: "keep the control" },
  inexact: {
    status: "component_exactness_failed",
    next_action: "mend the kernel until `lanegate kernel check` passes",
  },
  candidate_failed: { status: "candidate_failed", next_action: "mend the kernel until `lanegate kernel check` passes" },
  unmeasured: { next_action: "mend the fault of the machine or the control, then prepare a new campaign" },
} satisfies Partial<Record<Conclusion, Pick<Judgement, "status" | "next_action">>>;

/** Phase A's verdict, from raw times and stored digests alone. It needs no corpus, device or addon. */
export function judgePhaseA(plan: KernelPlan, observations: KernelObservations, mode: StageMode = "run"): Judgement {
  checkArguments("judgePhaseA", { plan: [planArgument, plan], observations: [planArgument, observations] });
  if (mode === "smoke") return judgeSmoke(plan, observations);
  return mode === "rehearsal" ? judgeRehearsal(plan, observations) : judgeRun(plan, observations);
}

function judgeRun(plan: KernelPlan, { cards }: KernelObservations): Judgement {
  const findings = judgeCards(plan, cards, wholeScope);
  const conclusion = conclude(findings);
  const timing = weakest(findings);
  const isFalseGain = firstTrouble(findings.gates)?.id.startsWith(FRESH_GATE) ?? false;
  const headline =
    timing !== null && ["faster", "not_faster", "slower"].includes(conclusion) && !isFalseGain
      ? speedHeadline(plan, findings.figures, timing, conclusion) + shrunkWords(findings.cases)
      : troubleHeadline(plan, findings.gates);
  const judgement = common(plan, findings);
  const warnings = [...judgement.warnings, ...(conclusion === "faster" ? untriedWarnings(plan, cards) : [])];
  return { ...judgement, warnings, headline, conclusion, ...OUTCOMES[conclusion] };
}

function judgeRehearsal(planned: KernelPlan, { cards }: KernelObservations): Judgement {
  const plan = rehearsalOf(planned);
  const findings = judgeCards(plan, cards, (each) => ({ ...wholeScope(each), speed: "advisory" }));
  const floorOf = ({ saving_ms, noise_ms }: KernelTiming): number => Math.abs(saving_ms.median) + noise_ms;
  const [noisiest] = timingsOf(findings).sort((a, b) => floorOf(b) - floorOf(a));
  const judgement = common(plan, findings);
  const gates = findings.gates.filter(({ id }) => !isSpeedGate(id));
  if (noisiest === undefined || overallVerdict(gates) !== "pass") {
    return { ...judgement, gates, headline: `with the control in both arms: ${firstTrouble(gates)?.reason}` };
  }
  const [floorMs, neededMs] = [floorOf(noisiest), minSavingMs(plan, noisiest)];
  const floor = `${formatMs(floorMs)} a cycle (${((100 * floorMs) / noisiest.control_ms).toFixed(1)}%)`;
  const drowned = `a saving of ${formatMs(neededMs)} cannot be told from noise here: a candidate needs about ${floor} to win its blocks; quieten the machine, or raise timing.cycles`;
  const unreachable = `no candidate can save ${formatMs(neededMs)}: the control's whole cycle takes ${formatMs(noisiest.control_ms)}; lower \`min_saving\``;
  return {
    ...judgement,
    gates,
    headline: `noise floor ${floor}; the control against itself is ${formatRatio(noisiest.ratio)}`,
    warnings: [
      ...(planned.candidate.sha256 === planned.control.sha256
        ? ["the candidate is the same kernel as the control"]
        : []),
      ...(neededMs >= noisiest.control_ms ? [unreachable] : []),
      ...(floorMs > neededMs ? [drowned] : []),
      ...judgement.warnings,
      ...armWarningsOf(planned),
      ...compilerWarningsOf(planned).map((log) => `the compiler said: ${log}`),
    ],
    figures: { ...findings.figures, noise_floor_ms: floorMs },
    run_estimate_ms: sum(cards.map((card) => card.elapsed_ms)),
  };
}

function judgeSmoke(plan: KernelPlan, { cards }: KernelObservations): Judgement {
  const { gates } = judgeCards({ ...plan, cards: plan.cards.slice(0, 1) }, cards, () => SMOKE_SCOPE);
  const passed = `${plan.candidate.name} loads and runs; its output was neither compared nor timed`;
  return { gates, headline: overallVerdict(gates) === "pass" ? passed : troubleHeadline(plan, gates) };
}

function common(plan: KernelPlan, findings: Findings): Required<Pick<Judgement, "gates" | "figures" | "warnings">> {
  const details = diagnosesOf(findings).flatMap(remainderOf);
  return {
    gates: findings.gates,
    figures: findings.figures,
    warnings: [...new Set([...findings.warnings, ...details, ...scaleWarnings(plan.gather, plan.corpus?.spec)])],
  };
}

export function armWarningsOf({ cards }: Pick<KernelPlan, "cards">): string[] {
  return [
    ...new Set(
      cards.flatMap(({ control, candidate }) => [control, candidate]).flatMap(({ warnings }) => warnings ?? []),
    ),
  ];
}

/** Logs with only statistics in them are left out. */
export function compilerWarningsOf({ cards }: KernelPlan): string[] {
  const logs = cards.flatMap(({ control, candidate }) => [control.compiler_log.trim(), candidate.compiler_log.trim()]);
  return [...new Set(logs)].filter((log) => /\bwarning\b/i.test(log));
}

function conclude(findings: Findings): keyof typeof OUTCOMES {
  const failed = findings.gates.filter((each) => each.mandatory && each.verdict === "fail").map(({ id }) => id);
  const controlPrinted = findings.cases.some(
    ({ card }) => (card.control?.stdout_bytes ?? 0) > (card.candidate?.stdout_bytes ?? 0),
  );
  if (failed.some((id) => id.startsWith("control_sound") || (controlPrinted && id.startsWith("quiet"))))
    return "unmeasured";
  if (failed.some((id) => /^(exact|accurate|within_tolerance|repeatable|cards_agree)/.test(id))) return "inexact";
  if (!failed.every((id) => isSpeedGate(id) || id.startsWith(FRESH_GATE))) return "candidate_failed";
  if (failed.some((id) => id.startsWith("no_case_slower"))) return "slower";
  if (failed.length > 0) return (weakest(findings)?.ratio.high ?? 1) < 1 ? "slower" : "not_faster";
  return overallVerdict(findings.gates) === "pass" ? "faster" : "unmeasured";
}

function timingsOf({ cards }: Findings): KernelTiming[] {
  return cards.flatMap(({ timing }) => timing ?? []);
}

/** The card that ended the lane, or else the one with the lowest ratio. */
function weakest(findings: Findings): KernelTiming | null {
  const failed = findings.cards.find(({ gates }) => overallVerdict(gates) === "fail");
  return failed?.timing ?? timingsOf(findings).sort((a, b) => a.ratio.median - b.ratio.median)[0] ?? null;
}

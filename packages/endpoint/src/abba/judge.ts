import type { Gate } from "@lanegate/core";
import { checkArguments } from "@lanegate/core";
import type { EndpointFigures, EndpointObservations, EndpointPlan, Judgement, Leg, StageMode } from "@lanegate/schema";
import { firstFault } from "../decode/gates.js";
import { JUDGE_VERSION, ruleOf } from "../decode/rates.js";
import { requestWarnings, timingWarnings } from "../decode/warnings.js";
import { percent, tokS } from "../decode/wording.js";
import { suiteWarnings } from "../suite/load.js";
import { modeArgument, observationsArgument, planArgument } from "./arguments.js";
import { unhashedWarnings } from "./declaration.js";
import { exactnessGate } from "./exactness.js";
import { changePct, speedsOf, summariesOf } from "./figures.js";
import { judgeRehearsal } from "./rehearsal.js";
import { judgeLegSummaries } from "./speed.js";
import { timedGate } from "./timed.js";
import { passesOf, startGates, validityGates } from "./validity.js";

/** Turns a plan and its legs into gates. It reads no clock, file or socket. `version` is the judge's, for old evidence. */
export function judgeAbba(
  plan: EndpointPlan,
  observations: EndpointObservations,
  mode: StageMode = "run",
  version: number = JUDGE_VERSION,
): Judgement {
  checkArguments("judgeAbba", {
    plan: [planArgument, plan],
    observations: [observationsArgument, observations],
    mode: [modeArgument, mode],
  });
  const { legs } = observations;
  if (mode === "rehearsal") return judgeRehearsal(plan, legs, ruleOf(version));
  if (mode === "run") return judgeRun(plan, legs, version);
  const gates = startGates(legs);
  return { gates, headline: firstFault(gates)?.reason ?? "the candidate starts and answers" };
}

function judgeRun(plan: EndpointPlan, legs: readonly Leg[], version: number): Judgement {
  const passes = passesOf(legs);
  const [first, ...others] = passes.map(({ name, pass }) => ({ name, rows: pass.rows }));
  const validity = [
    ...validityGates(plan, legs, plan.workload.max_tokens),
    exactnessGate("exact", { name: "A1", answers: first?.rows ?? [] }, others),
  ];
  const speeds = speedsOf(plan, legs, ruleOf(version));
  const { gates: speed, ...outcome } = judgeLegSummaries(summariesOf(speeds), plan.rules);
  const figures: EndpointFigures = { ...speeds, ...outcome };
  if (version > 1) validity.push(timedGate(passes, figures));
  const warnings = [
    ...unhashedWarnings(plan),
    ...suiteWarnings(plan.workload.prompts),
    ...requestWarnings(plan.workload),
    ...timingWarnings(passes, speeds.formula, ruleOf(version)),
    ...driftWarnings(figures),
  ];
  // Other tokens can also end an answer early, so inexactness is the first explanation.
  const fault = validity.find(isInexact) ?? firstFault(validity);
  return {
    gates: [...validity, ...speed],
    warnings,
    figures,
    ...(fault ? explainVoid(fault) : explainSpeed(speed, figures)),
  };
}

type Explanation = Pick<Judgement, "headline" | "conclusion" | "next_action">;

function isInexact({ id, verdict }: Gate): boolean {
  return verdict === "fail" && (id === "exact" || id === "teacher");
}

function explainVoid(fault: Gate): Explanation {
  const { id, reason: headline } = fault;
  if (isInexact(fault)) {
    return {
      headline,
      conclusion: "inexact",
      next_action: "Find out why the tokens differ; speed does not count until they are equal.",
    };
  }
  return id === "served"
    ? {
        headline,
        conclusion: "candidate_failed",
        next_action: "Read the leg's server.log, and try the mended server with `prepare --smoke`.",
      }
    : {
        headline,
        conclusion: "unmeasured",
        next_action: "Mend the set-up: these legs say nothing about the candidate's speed.",
      };
}

function explainSpeed(gates: readonly Gate[], { change_pct: change, result, formula }: EndpointFigures): Explanation {
  const fault = firstFault(gates);
  if (change === null || fault?.verdict === "unknown")
    return { headline: fault?.reason ?? "nothing was timed", conclusion: "unmeasured" };
  const size = `${percent(change.median)} a prompt (${percent(change.low)} to ${percent(change.high)})`;
  if (fault === undefined && result !== null) {
    const claim = change.low > 0 ? "faster" : "a win inside the noise";
    return {
      headline: `exact, and ${claim}: ${size}; the result is ${result.leg}, ${tokS(result.tok_s)} (${formula})`,
      conclusion: "faster",
      next_action: "Build the submission with `lanegate record build`.",
    };
  }
  if (fault?.id === "standing_record") {
    return {
      headline: `exact, and faster than the control, but no record: ${fault.reason}`,
      conclusion: "not_faster",
      next_action: "Keep the change, and look for a further gain.",
    };
  }
  const next_action = "Close the lane, or change the candidate.";
  if (change.high < 0) return { headline: `exact, but slower: ${size}`, conclusion: "slower", next_action };
  const headline =
    fault?.id === "beyond_noise"
      ? `exact, but the win is inside the noise: ${size}`
      : `exact, but not shown faster: ${fault?.reason}`;
  return { headline, conclusion: "not_faster", next_action };
}

/** The interval spans prompts. How much one start differs from the next shows only between an arm's two legs. */
function driftWarnings({ legs, change_pct: change }: EndpointFigures): string[] {
  const rateOf = (name: string): number | null | undefined => legs.find((leg) => leg.name === name)?.tok_s;
  return ["A", "B"].flatMap((arm) =>
    changePct(rateOf(`${arm}1`), rateOf(`${arm}2`))
      .filter((drift) => change !== null && Math.abs(drift) >= Math.abs(change.median))
      .map((drift) => `${arm}2 differs from ${arm}1 by ${percent(drift)}, which is as much as the change itself`),
  );
}

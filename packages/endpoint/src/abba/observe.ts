import { setTimeout as sleep } from "node:timers/promises";
import { argument, checkArguments, type Gate, LanegateError } from "@lanegate/core";
import type { EndpointObservations, EndpointPlan, Leg, StageMode } from "@lanegate/schema";
import { z } from "zod";
import { modeArgument, planArgument } from "./arguments.js";
import { judgeAbba } from "./judge.js";
import { type LegOptions, type LegRequest, observeLeg, requireStartable } from "./leg.js";
import { LEAST_PROMPTS } from "./plan.js";
import { REHEARSAL_TOKENS } from "./rehearsal.js";
import { validityGates } from "./validity.js";

export interface ObserveOptions extends LegOptions {
  /** `run` by default. */
  readonly mode?: StageMode;
  /** Waits out a gap after a leg, and throws if the cards were not idle. By default it only waits. */
  readonly idleFor?: (windowMs: number) => Promise<void>;
  readonly onLeg?: (leg: Leg) => Promise<void>;
}

const observeOptionsSchema = argument
  .looseOptions({ mode: modeArgument })
  .and(z.object({ baseDir: z.string(), logDir: z.string() }));

const THROWAWAY = [{ id: "smoke", class: "smoke", prompt: "Name a colour." }];

/** Runs A1, B1, B2 and A2, and stops as soon as the comparison can no longer pass. */
export async function observeAbba(plan: EndpointPlan, options: ObserveOptions): Promise<EndpointObservations> {
  checkArguments("observeAbba", { plan: [planArgument, plan], options: [observeOptionsSchema, options] });
  const { mode = "run", signal, idleFor = (ms) => sleep(ms, undefined, { signal }) } = options;
  const { workload } = plan;
  const legs: Leg[] = [];
  const observe = async (request: LegRequest): Promise<void> => {
    if (legs.length > 0) {
      options.onProgress?.({ task: `Idle for ${plan.idle_gap_ms / 1000} s before ${request.name}` });
      await idleFor(plan.idle_gap_ms);
    }
    const leg = await observeLeg(plan, request, options);
    legs.push(leg);
    await options.onLeg?.(leg);
    if (request.name === "A1" && mode === "run") requireSoundControl(plan, leg);
    if (request.name === "A2") requireServed(leg);
  };

  await requireStartable(plan);
  if (mode === "smoke") {
    await observe({ name: "B1", workload: { ...workload, prompts: THROWAWAY, max_tokens: 8 } });
  } else if (mode === "rehearsal") {
    const short = { ...workload, max_tokens: Math.min(workload.max_tokens, REHEARSAL_TOKENS) };
    await observe({ name: "A1", workload: short, repeats: LEAST_PROMPTS });
  } else {
    for (const name of ["A1", "B1", "B2", "A2"] as const) {
      await observe({ name, workload });
      if (judgeAbba(plan, { legs }).gates.some(isLost)) return { legs };
    }
    await idleFor(0);
  }
  return { legs };
}

/** Gates on legs that have not run yet are unknown with nothing observed. */
function isLost({ mandatory, verdict, observed }: Gate): boolean {
  return mandatory && (verdict === "fail" || (verdict === "unknown" && observed !== null));
}

/** A void first leg is no fault of the candidate, which is then never started. */
function requireSoundControl(plan: EndpointPlan, leg: Leg): void {
  const fault = validityGates(plan, [leg], plan.workload.max_tokens).find(isLost);
  if (fault !== undefined) throw controlFailed(fault.reason);
}

function requireServed({ name, start_failure, pass }: Leg): void {
  const failure = start_failure ?? pass?.failure;
  if (failure) throw controlFailed(`${name}, ${failure}`);
}

function controlFailed(reason: string): LanegateError {
  return new LanegateError("unavailable", "control_failed", `the control's leg is void: ${reason}`);
}

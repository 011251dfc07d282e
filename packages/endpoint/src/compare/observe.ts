import { argument, checkArguments, overallVerdict } from "@lanegate/core";
import type { DecodeWorkload } from "@lanegate/schema";
import { z } from "zod";
import { firstFault } from "../decode/gates.js";
import { runPass } from "../decode/pass.js";
import { openEnergyMeter } from "../load/energy.js";
import { ServerFailed } from "../load/server.js";
import { judgeComparison, qualityOf } from "./judge.js";
import { looksUpTo } from "./looks.js";
import { type CompareHooks, observeRound, type Session, withArm } from "./round.js";
import { judgeSpeed } from "./speed.js";
import { armNameSchema, type CompareObservations, type ComparePlan, comparePlanSchema, type Turn } from "./stored.js";

const RECORD_PASSES = 2;

export function noObservations(): CompareObservations {
  return { turns: [], quality: {}, ending: null, failure: null, record_passes: [] };
}

/**
 * Runs rounds until the verdict is decided. A server that fails is an observation. They are gathered in `seen`, which
 * therefore holds what was measured if this throws.
 */
export async function observeComparison(
  plan: ComparePlan,
  hooks: CompareHooks,
  seen: CompareObservations = noObservations(),
): Promise<CompareObservations> {
  checkArguments("observeComparison", {
    plan: [comparePlanSchema, plan],
    hooks: [z.object({ baseDir: argument.path, logDir: argument.path }), hooks],
  });
  const isRun = (hooks.mode ?? "run") === "run";
  const session = {
    plan: isRun ? plan : { ...plan, candidate: plan.control },
    hooks,
    seen,
    energy: await openEnergyMeter(),
  };
  try {
    if (isRun) {
      seen.ending = await runRounds(plan, seen.turns, {
        runRound: (round) => observeRound(session, round),
        onLook: hooks.onLook,
        isLost: () => overallVerdict(qualityOf(plan, seen)?.gates ?? []) === "fail",
      });
      const hasPassed = overallVerdict(judgeComparison(plan, seen).gates) === "pass";
      if (hasPassed && plan.record !== null) await timeForRecord(session, plan.record.workload);
    } else {
      await observeRound(session, 0);
      seen.ending = "rounds";
    }
  } catch (error) {
    if (!(error instanceof ServerFailed)) throw error;
    seen.failure = { arm: isRun ? armNameSchema.parse(error.serverName) : "control", ...error.failure };
  } finally {
    await session.energy.close();
  }
  return seen;
}

interface RoundWork {
  /** Adds to the turns. */
  readonly runRound: (round: number) => Promise<void>;
  /** Whether the verdict is lost whatever the speed. */
  readonly isLost?: () => boolean;
  readonly onLook?: CompareHooks["onLook"];
  readonly nowMs?: () => number;
}

/** The stopping rule. */
export async function runRounds(
  plan: Parameters<typeof judgeSpeed>[0] & Pick<ComparePlan, "max_time_ms">,
  turns: readonly Turn[],
  { runRound, isLost, onLook, nowMs = () => performance.now() }: RoundWork,
): Promise<NonNullable<CompareObservations["ending"]>> {
  const startedAt = nowMs();
  let [done, roundMs] = [0, 0];
  for (const look of looksUpTo(plan.rounds)) {
    if (done > 0 && nowMs() - startedAt + (look - done) * roundMs > plan.max_time_ms) return "time";
    for (; done < look; done++) {
      const begunAt = nowMs();
      await runRound(done);
      roundMs = nowMs() - begunAt;
    }
    const { isDecided, gates } = judgeSpeed(plan, turns, false);
    if (isLost?.() || isDecided) return "decided";
    if (look < plan.rounds) onLook?.(`After ${look} of at most ${plan.rounds} rounds: ${firstFault(gates)?.reason}`);
  }
  return "rounds";
}

async function timeForRecord(session: Session, workload: DecodeWorkload): Promise<void> {
  for (let pass = 1; pass <= RECORD_PASSES; pass++) {
    const task = `Timing the candidate for a record, ${pass} of ${RECORD_PASSES}`;
    const progress = (done: number, total: number): void => session.hooks.onProgress?.({ task, done, total });
    session.seen.record_passes.push(
      await withArm(session, "candidate", ({ use }) => use((target) => runPass(target, workload, progress))),
    );
  }
}

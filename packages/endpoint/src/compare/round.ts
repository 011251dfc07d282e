import { join } from "node:path";
import type { Progress } from "@lanegate/core";
import { isLoopbackUrl, type StageMode } from "@lanegate/schema";
import { requireStartable, requireUnchanged } from "../abba/leg.js";
import type { PlanOptions } from "../abba/plan.js";
import type { EnergyMeter } from "../load/energy.js";
import { hasEnough } from "../load/measure.js";
import { peakMemory } from "../load/memory.js";
import type { LoadPoint, Wave } from "../load/point.js";
import { type LoadServer, withLoadServer } from "../load/server.js";
import { requireRoom, startWaves } from "../load/waves.js";
import { examineAgainst, recordReference } from "../quality/examine.js";
import { ARMS, type ArmName, type CompareObservations, type ComparePlan, type Turn } from "./stored.js";

export interface CompareHooks extends PlanOptions {
  /** `run` by default. */
  readonly mode?: StageMode;
  /** The servers' logs go here. */
  readonly logDir: string;
  /** Called just before the candidate is started or asked, each time. */
  readonly beforeCandidate?: () => Promise<void>;
  /** Told what is still open, each time that more rounds are needed. */
  readonly onLook?: (line: string) => void;
  /** Called whenever there is more to keep, with a name for it. Never while anything is timed. */
  readonly keep?: (
    name: string,
    part: Turn | CompareObservations["quality"][ArmName],
    all: CompareObservations,
  ) => Promise<void>;
}

/** A comparison under way. */
export interface Session {
  readonly plan: ComparePlan;
  readonly hooks: CompareHooks;
  readonly seen: CompareObservations;
  readonly energy: EnergyMeter;
}

interface Side {
  readonly server: LoadServer;
  readonly turn: Turn;
}

export async function withArm<Result>(
  { plan, hooks }: Session,
  arm: ArmName,
  work: (server: LoadServer) => Promise<Result>,
): Promise<Result> {
  const { baseDir: cwd, signal, logDir } = hooks;
  if (Object.keys(plan[arm].files).length > 0) await requireUnchanged(plan, arm, hooks);
  if (arm === "candidate" && (hooks.mode ?? "run") === "run") {
    if (plan.candidate.server.command !== undefined) await requireStartable(plan);
    await hooks.beforeCandidate?.();
  }
  const options = {
    name: arm,
    cwd,
    signal,
    logPath: join(logDir, `${arm}.log`),
    timeoutMs: plan.request_timeout_ms,
    extraBody: plan.extra_body,
  };
  return withLoadServer(plan[arm].server, options, work);
}

/** Measures both servers at every load, each freshly started. Who goes first alternates, so that a drift favours neither. */
export async function observeRound(session: Session, round: number): Promise<void> {
  const { plan } = session;
  const order = round % 2 === 0 ? ARMS : ARMS.toReversed();
  const areBothUp = plan.together || ARMS.every((arm) => plan[arm].server.command === undefined);
  for (const arms of areBothUp ? [order] : order.map((arm) => [arm])) await openAndMeasure(session, round, arms, []);
}

async function openAndMeasure(
  session: Session,
  round: number,
  [arm, ...others]: readonly ArmName[],
  sides: readonly Side[],
): Promise<void> {
  if (arm === undefined) return measureSides(session, round, sides);
  say(session, round, { task: `starting the ${nameOf(session, arm)}` });
  await withArm(session, arm, async (server) => {
    const { engine, server: facts, slots } = server.target;
    const turn = { round, arm, engine: engine.name, server: facts, slots, startup_ms: server.startupMs, samples: [] };
    session.seen.turns.push(turn);
    await server.use(async (target) => {
      for (const point of session.plan.points) requireRoom(target, point);
    });
    if (round === 0) await examine(session, { server, turn });
    await openAndMeasure(session, round, others, [...sides, { server, turn }]);
  });
}

async function examine(session: Session, { server, turn: { arm } }: Side): Promise<void> {
  const { plan, seen, hooks } = session;
  if (plan.quality === null) return;
  const [{ test }, reference] = [plan.quality, seen.quality.control];
  const watch = {
    onProgress: (progress: Progress) =>
      say(session, 0, { ...progress, task: `checking the ${nameOf(session, arm)}'s quality` }),
  };
  seen.quality[arm] = await server.use((target) =>
    reference ? examineAgainst(target, reference, watch) : recordReference(target, test, watch),
  );
  await hooks.keep?.(`quality-${arm}`, seen.quality[arm], seen);
}

async function measureSides(session: Session, round: number, sides: readonly Side[]): Promise<void> {
  const { plan, seen, hooks } = session;
  for (const [at, point] of plan.points.entries()) {
    const task = `measuring the ${sides.map(({ turn }) => nameOf(session, turn.arm)).join(" and the ")}`;
    say(session, round, { task, done: at, total: plan.points.length });
    // The first turn settles how many waves every other has, since a percentile depends on that.
    await measureAt(session, sides, point, plan.repeats ?? seen.turns[0]?.samples[at]?.waves.length);
  }
  for (const { turn } of sides) await hooks.keep?.(`round-${round + 1}-${turn.arm}`, turn, seen);
}

async function measureAt(
  { plan, energy }: Session,
  sides: readonly Side[],
  point: LoadPoint,
  repeats: number | undefined,
): Promise<void> {
  const loads: (Side & { next: () => Promise<Wave>; waves: Wave[] })[] = [];
  for (const { server, turn } of sides) {
    const isHere = isLoopbackUrl(server.target.client.url);
    const options = { round: turn.round, questions: plan.questions, energy: isHere ? energy : undefined };
    loads.push({ server, turn, next: await server.use((target) => startWaves(target, point, options)), waves: [] });
  }
  while (!loads.some(({ waves, turn }) => hasEnough(waves, repeats, turn.startup_ms / plan.points.length))) {
    for (const { server, next, waves } of loads) waves.push(await server.use(next));
    loads.reverse();
  }
  for (const { server, turn, waves } of loads) turn.samples.push({ waves, ...(await peakMemory(server.pid)) });
}

/** In a rehearsal the control plays both parts. */
function nameOf({ hooks }: Session, arm: ArmName): string {
  return arm === "candidate" && (hooks.mode ?? "run") !== "run" ? "second control" : arm;
}

function say({ hooks }: Session, round: number, progress: Progress): void {
  hooks.onProgress?.({ ...progress, task: `Round ${round + 1}: ${progress.task}` });
}

import { mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { argument, canonicalJson, checkArguments, messageOf } from "@lanegate/core";
import type {
  ArmRole,
  CounterCardPlan,
  CounterLeg,
  CounterObservations,
  CounterPlan,
  CountersSection,
} from "@lanegate/schema";
import { laneArgument, planArgument } from "../arguments.js";
import { ArmSession } from "../arms/session.js";
import { inWorkshop } from "../arms/workshop.js";
import { type CaseLane, caseLanes, type Lane, type LaneCard } from "../lane/lane.js";
import { WorkerFailure } from "../protocol/worker-process.js";
import { launchCount } from "./judge/launches.js";
import { type ProfileResult, profileResultSchema } from "./profile-result.js";
import { findProfilers, type InstalledProfiler } from "./profilers/find.js";

export interface PhaseBOptions {
  readonly section: CountersSection;
  /** Has the control in every leg, and never loads the candidate. */
  readonly rehearsal: boolean;
  /** An existing folder for the profilers' own reports and the workers' output. */
  readonly evidenceDir: string;
  /** Awaited just before the candidate is loaded, in each of its legs. */
  readonly beforeCandidate?: () => Promise<void>;
  readonly onLeg?: (leg: CounterLeg) => Promise<void>;
}

interface LegWork {
  readonly lane: Lane;
  readonly card: LaneCard;
  readonly role: ArmRole;
  readonly calls: number;
  readonly timeoutMs: number;
  readonly profiler: InstalledProfiler | undefined;
  /** Where the leg's files go, less their endings. */
  readonly stem: string;
  readonly options: PhaseBOptions;
}

const LEGS = ["A1", "B1", "B2", "A2"] as const;
/** Both profilers write numbers as the locale has them. */
const PROFILER_ENV = { LC_ALL: "C.UTF-8", PTI_ENABLE_COLLECTION: "0" };

/** Profiles each card's four legs, each in a new worker. It stops at the first leg that goes wrong. */
export async function observePhaseB(
  lane: Lane,
  plan: CounterPlan,
  options: PhaseBOptions,
): Promise<CounterObservations> {
  checkArguments("observePhaseB", {
    lane: [laneArgument, lane],
    plan: [planArgument, plan],
    options: [argument.object, options],
  });
  return inWorkshop(lane.options, (within) => observeLegs({ ...lane, options: within }, plan, options));
}

async function observeLegs(lane: Lane, plan: CounterPlan, options: PhaseBOptions): Promise<CounterObservations> {
  const profilers = await findProfilers(plan, options.section, lane.options);
  const observations: CounterObservations = { schema_version: 1, legs: [] };
  for (const planned of plan.cards) {
    for (const leg of LEGS) {
      lane.options.onProgress?.({
        task: "profiling",
        done: observations.legs.length,
        total: plan.cards.length * LEGS.length,
      });
      const work: LegWork = {
        lane,
        card: lane.cards.find(({ id }) => id === planned.card) as LaneCard,
        role: options.rehearsal || leg.startsWith("A") ? "control" : "candidate",
        calls: planned.calls,
        timeoutMs: plan.timeout_ms,
        profiler: profilers.get(planned.profiler),
        stem: join(options.evidenceDir, `card-${planned.card}-${leg}`),
        options,
      };
      const observed = await observeLeg(leg, planned, work);
      observations.legs.push(observed);
      await options.onLeg?.(observed);
      if (observed.problem !== null) return observations;
    }
  }
  return observations;
}

async function observeLeg(leg: CounterLeg["leg"], planned: CounterCardPlan, work: LegWork): Promise<CounterLeg> {
  const startedMs = performance.now();
  const { result, report, problem } = await withReportDir(work, async (reportDir) => ({
    ...(await profileArm(work, reportDir)),
    report: await keepReport(reportDir, work.stem),
  }));
  const observed: CounterLeg = {
    card: planned.card,
    leg,
    calls: result && callsOf(result, work),
    driver: result?.driver ?? null,
    samples: result !== null && planned.profiler === "perf" ? [{ launch: null, values: result.cpu_events }] : null,
    problem,
    elapsed_ms: performance.now() - startedMs,
  };
  if (work.profiler === undefined) return observed;
  try {
    const samples = work.profiler.parse(report);
    return {
      ...observed,
      samples,
      problem: problem ?? (samples.length > 0 ? null : `${planned.profiler} saw no launch`),
    };
  } catch (error) {
    // It is also why the worker failed, if it did.
    return { ...observed, problem: `${planned.profiler}: ${messageOf(error)} (${work.profiler.help})` };
  }
}

/** The addon counts launches, where it calls the driver or the C function. */
function callsOf({ calls, driver }: ProfileResult, { card, role }: LegWork): number | null {
  const { launches } = card[role].build;
  return driver === null || launches === null ? calls : Math.floor(launchCount(driver) / launches.length);
}

/** unitrace cuts a path at its first dot, so the system's folder is safer; but a launcher's machine may not share it. */
async function withReportDir<Result>(
  { lane, options }: LegWork,
  use: (dir: string) => Promise<Result>,
): Promise<Result> {
  const dir = await mkdtemp(join(lane.plan.workers.launcher.length > 0 ? options.evidenceDir : tmpdir(), "lanegate-"));
  try {
    return await use(dir);
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}

async function keepReport(reportDir: string, stem: string): Promise<string> {
  const names = (await readdir(reportDir)).sort();
  const report = (await Promise.all(names.map((name) => readFile(join(reportDir, name), "utf8")))).join("");
  if (report !== "") await writeFile(`${stem}.csv`, report);
  return report;
}

async function profileArm(
  work: LegWork,
  reportDir: string,
): Promise<{ result: ProfileResult | null; problem: string | null }> {
  const { lane, role, profiler, timeoutMs } = work;
  const placement = work.card[role];
  const launcher = profiler?.prefix(profiler.program, reportDir, profiler.usage);
  const session = await ArmSession.spawn(placement, lane, { launcher, env: profiler && PROFILER_ENV, timeoutMs });
  try {
    await session.open();
    if (session.device?.uuid !== placement.build.device.uuid) {
      return { result: null, problem: `the ${role}'s worker opened another card than the one that was timed` };
    }
    if (role === "candidate") await work.options.beforeCandidate?.();
    await session.load();
    if (canonicalJson(session.loaded) !== canonicalJson(placement.build.hashes)) {
      return { result: null, problem: `the ${role}'s worker loaded other bytes than those that were timed` };
    }
    return { result: await profileCalls(session, work), problem: null };
  } catch (error) {
    if (!(error instanceof WorkerFailure)) throw error;
    const lastWords = session.worker.output.text().trim().split("\n").slice(-3).join(" ");
    return { result: null, problem: `the ${role} ${error.message}${lastWords && `; it printed: ${lastWords}`}` };
  } finally {
    // A profiler writes its report as the worker exits.
    await session.close(profiler && timeoutMs);
    const output = session.worker.output.text();
    if (output !== "") await writeFile(`${work.stem}.log`, output);
  }
}

/** Of a problem's cases, the first is profiled. */
async function profileCalls(
  session: ArmSession,
  { lane: whole, card, role, calls: count }: LegWork,
): Promise<ProfileResult> {
  const lane = caseLanes(whole)[0] as CaseLane;
  const examiner = await lane.workload.examiner(lane, card);
  session.assign({ role, lane, examiner });
  const sets = Array.from({ length: Math.min(count, lane.plan.timing.input_sets) }, (_, set) => set);
  const samples = [];
  for (const number of sets) samples.push(await examiner.sample({ kind: "timing", number }));
  await session.stage(samples);
  const calls = Array.from({ length: count }, (_, call) => call % sets.length);
  const { results } = await session.worker.ask([
    // Compiling and autotuning are over before the profiler looks.
    { do: "run", calls: sets, cycles: 2, mode: "eager" },
    { do: "profile", calls, cycles: 1 },
  ]);
  return profileResultSchema.parse(results[1]);
}

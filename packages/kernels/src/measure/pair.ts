import type {
  ArmRole,
  CardObservation,
  KernelMismatch,
  KernelPhase,
  KernelTrial,
  WorkerObservation,
} from "@lanegate/schema";
import { POISON_BYTES } from "../arms/buffers.js";
import { ArmSession, type Sighting, type Turn } from "../arms/session.js";
import { KernelError } from "../errors.js";
import { driftOf } from "../judge/identity.js";
import type { Lane, LaneCard } from "../lane/lane.js";
import { WorkerFailure } from "../protocol/worker-process.js";
import { ROLES } from "../roles.js";
import type { Case } from "./cases.js";
import { noteMismatch } from "./mismatch.js";
import { type Sightings, trialOf } from "./trial.js";

const ABBA = ["control", "candidate", "candidate", "control"] as const;

/**
 * A-B-B-A with untimed turns around it, so that the arms strictly alternate and every timed turn has the same history.
 * Otherwise the first A alone follows the harness's own work, the second B alone follows itself, and B gains by both.
 */
const BLOCK = [
  ["control", "untimed"],
  ["candidate", "untimed"],
  ["control", "timed"],
  ["candidate", "timed"],
  ["control", "untimed"],
  ["candidate", "timed"],
  ["control", "timed"],
] as const;

export interface PairOptions {
  /** Without it the candidate is held against the oracle alone. */
  readonly withControl: boolean;
  /** Awaited once all else has started, just before the candidate is loaded. */
  readonly beforeCandidate?: () => Promise<void>;
}

/** The arms of one card, of which only one is ever awake, and what has been seen of them. */
export class Pair {
  /** Says where the work stands, should a worker fail. */
  when = "while starting";
  readonly #sessions = new Map<ArmRole, ArmSession>();
  readonly #trials: Record<KernelPhase, KernelTrial[]> = { pre_timing: [], timing: [], post_timing: [] };
  readonly #mismatches: KernelMismatch[] = [];
  readonly #startedMs = performance.now();
  #fault: CardObservation["fault"] = null;

  private constructor(
    readonly lane: Lane,
    readonly card: LaneCard,
  ) {}

  /** Starts the arms, does the work and leaves no process behind. A worker's failure is part of the observation. */
  static async observe(
    lane: Lane,
    card: LaneCard,
    options: PairOptions,
    work: (pair: Pair) => Promise<void>,
  ): Promise<CardObservation> {
    const pair = new Pair(lane, card);
    try {
      if (await pair.#start(options)) await work(pair);
    } catch (error) {
      pair.#blame(error);
    } finally {
      await Promise.all(pair.sessions.map((session) => session.close()));
    }
    return pair.observation();
  }

  /** The control, if it takes part, and then the candidate. */
  get sessions(): ArmSession[] {
    return [...this.#sessions.values()];
  }

  report(task: string, done: number, total: number): void {
    const { options, cards } = this.lane;
    options.onProgress?.({ task: cards.length > 1 ? `card ${this.card.id}: ${task}` : task, done, total });
  }

  /** Calls the arms in turn on one set of inputs that is in place, and looks at every buffer after each call. */
  async callOn(
    phase: KernelPhase,
    epoch: number,
    sample: Case,
    order: readonly ArmRole[] = ABBA,
  ): Promise<KernelTrial> {
    const seen: Record<ArmRole, Sighting[]> = { control: [], candidate: [] };
    for (const role of order) {
      const session = this.#sessions.get(role);
      if (session === undefined) continue;
      const sighting = await session.take({ calls: [0], cycles: 1, mode: "eager", poison: poisonAfter(seen[role]) });
      seen[role].push({ ...sighting, inspection: await session.inspect([0]) });
    }
    return this.#record(phase, epoch, [sample], seen, [0]);
  }

  /** Times the arms A-B-B-A on inputs that are in place, and then inspects the given sets. */
  async timeBlock(
    block: number,
    cases: readonly Case[],
    turns: Record<"timed" | "untimed", Omit<Turn, "poison">>,
    inspected: readonly number[],
  ): Promise<KernelTrial> {
    const seen: Record<ArmRole, Sighting[]> = { control: [], candidate: [] };
    for (const [role, kind] of BLOCK) {
      for (const [other, session] of this.#sessions) if (other !== role) session.worker.pause();
      const sighting = await this.#sessions.get(role)?.take({ ...turns[kind], poison: poisonAfter(seen[role]) });
      if (sighting !== undefined && kind === "timed") seen[role].push(sighting);
    }
    for (const [role, session] of this.#sessions)
      (seen[role][1] as Sighting).inspection = await session.inspect(inspected);
    return this.#record("timing", block, cases, seen, inspected);
  }

  observation(): CardObservation {
    const workerOf = (role: ArmRole): WorkerObservation | null => {
      const session = this.#sessions.get(role);
      if (session === undefined) return null;
      const { device, loaded, stdoutBytes, worker } = session;
      return { device, loaded, stdout_bytes: stdoutBytes, output: worker.output.text() };
    };
    return {
      id: this.card.id,
      control: workerOf("control"),
      candidate: workerOf("candidate"),
      ...this.#trials,
      mismatches: this.#mismatches,
      fault: this.#fault,
      elapsed_ms: performance.now() - this.#startedMs,
    };
  }

  /** Returns whether both workers hold the planned device and code. */
  async #start({ withControl, beforeCandidate }: PairOptions): Promise<boolean> {
    for (const role of withControl ? ROLES : (["candidate"] as const)) {
      this.#sessions.set(role, await ArmSession.spawn(this.card[role], this.lane));
    }
    await Promise.all(this.sessions.map((session) => session.open()));
    this.when = "while loading";
    await this.#sessions.get("control")?.load();
    const drift = driftOf(this.lane.plan, this.observation());
    if (drift !== null) throw new KernelError("refused", "identity_changed", drift);
    await beforeCandidate?.();
    await this.#sessions.get("candidate")?.load();
    return driftOf(this.lane.plan, this.observation()) === null;
  }

  #record(
    phase: KernelPhase,
    number: number,
    cases: readonly Case[],
    seen: Sightings,
    inspected: readonly number[],
  ): KernelTrial {
    const trial = trialOf(this.lane, cases, seen, inspected);
    this.#trials[phase].push(trial);
    for (const role of ROLES) noteMismatch(this.#mismatches, role, { phase, number, trial, cases, seen }, this.lane);
    return trial;
  }

  #blame(error: unknown): void {
    const [arm, session] =
      [...this.#sessions].find(([, each]) => error instanceof WorkerFailure && each.worker === error.worker) ?? [];
    if (!(error instanceof WorkerFailure) || arm === undefined || session === undefined) throw error;
    this.#fault = {
      arm,
      kind: error.fault,
      loading_begun: session.loadingBegun,
      when: this.when,
      message: error.message,
    };
  }
}

function poisonAfter(earlier: readonly Sighting[]): number {
  return POISON_BYTES[earlier.length === 0 ? 0 : 1];
}

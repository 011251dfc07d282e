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
import { type Lane, type LaneCard, ROLES } from "../lane/lane.js";
import { WorkerFailure } from "../protocol/worker-process.js";
import type { Case } from "./cases.js";
import { noteMismatch } from "./mismatch.js";
import { trialOf } from "./trial.js";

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

  /** Gives the arms their turns in the order A-B-B-A, on inputs that are in place. */
  async trial(
    phase: KernelPhase,
    number: number,
    cases: readonly Case[],
    turn: Omit<Turn, "poison">,
    order: readonly ArmRole[] = ["control", "candidate", "candidate", "control"],
  ): Promise<KernelTrial> {
    const seen: Record<ArmRole, Sighting[]> = { control: [], candidate: [] };
    const inspect = async (role: ArmRole): Promise<void> => {
      const latest = seen[role].at(-1);
      if (latest !== undefined) latest.inspection = await this.#sessions.get(role)?.inspect();
    };
    for (const role of order) {
      if (phase === "timing") for (const [other, session] of this.#sessions) if (other !== role) session.worker.pause();
      const poison = POISON_BYTES[seen[role].length === 0 ? 0 : 1];
      const sighting = await this.#sessions.get(role)?.take({ ...turn, poison });
      if (sighting !== undefined) seen[role].push(sighting);
      if (phase !== "timing") await inspect(role);
    }
    // Timed arms follow each other closely, so that all four meet the same machine.
    if (phase === "timing") for (const role of ROLES) await inspect(role);
    const trial = trialOf(this.lane, cases, seen);
    this.#trials[phase].push(trial);
    for (const role of ROLES) noteMismatch(this.#mismatches, role, { phase, number, trial, cases, seen }, this.lane);
    return trial;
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

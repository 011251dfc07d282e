import type { ArmRole, CardObservation, WorkerObservation } from "@lanegate/schema";
import { ArmSession } from "../arms/session.js";
import { KernelError } from "../errors.js";
import { driftOf } from "../judge/identity.js";
import { stockWorkshop } from "../lane/cards.js";
import type { Lane, LaneCard } from "../lane/lane.js";
import { WorkerFailure } from "../protocol/worker-process.js";
import { ROLES } from "../roles.js";

export interface CrewOptions {
  /** Without it the candidate is held against the oracle alone. */
  readonly withControl: boolean;
  /** Awaited once all else has started, just before the candidate is loaded. */
  readonly beforeCandidate?: () => Promise<void>;
  /** Nothing is spent, so an arm that does not fit a problem is bad input, rather than a result. */
  readonly isTrial?: boolean;
}

/** The workers of one card's arms. They stay up from case to case. */
export class Crew {
  readonly sessions = new Map<ArmRole, ArmSession>();
  readonly #roles: readonly ArmRole[];
  #fault: CardObservation["fault"] = null;

  constructor(
    readonly lane: Lane,
    readonly card: LaneCard,
    private readonly options: CrewOptions,
  ) {
    this.#roles = options.withControl ? ROLES : ["candidate"];
    stockWorkshop(lane.options, this.#roles);
    lane.options.workshop?.aim(card.candidate.card);
  }

  /** Whether both workers live, and hold the planned device and code. */
  get isFit(): boolean {
    return this.#fault === null && driftOf(this.lane.plan, this.observation()) === null;
  }

  /** Does nothing the second time. */
  async start(tell: (when: string) => void): Promise<void> {
    if (this.sessions.size > 0) return;
    for (const role of this.#roles) this.sessions.set(role, await ArmSession.spawn(this.card[role], this.lane));
    await Promise.all([...this.sessions.values()].map((session) => session.open()));
    tell("while loading");
    await this.sessions.get("control")?.load();
    const drift = driftOf(this.lane.plan, this.observation());
    if (drift !== null) throw new KernelError("refused", "identity_changed", drift);
    await this.options.beforeCandidate?.();
    await this.sessions.get("candidate")?.load();
  }

  /** Notes a failure of one of its workers, and throws any other error. */
  blame(error: unknown, when: string): void {
    const [arm, session] =
      [...this.sessions].find(([, each]) => error instanceof WorkerFailure && each.worker === error.worker) ?? [];
    if (!(error instanceof WorkerFailure) || arm === undefined || session === undefined) throw error;
    if (error.misfit && this.options.isTrial && this.lane.plan.problem !== undefined)
      throw new KernelError("input", "invalid_arm", `the ${arm} does not fit: ${error.reason}`, { cause: error });
    this.#fault = { arm, kind: error.fault, loading_begun: session.loadingBegun, when, message: error.message };
  }

  observation(): Pick<CardObservation, "id" | ArmRole | "fault"> {
    const workerOf = (role: ArmRole): WorkerObservation | null => {
      const session = this.sessions.get(role);
      if (session === undefined) return null;
      const { device, loaded, stdoutBytes, worker } = session;
      return { device, loaded, stdout_bytes: stdoutBytes, output: worker.output.text() };
    };
    return { id: this.card.id, control: workerOf("control"), candidate: workerOf("candidate"), fault: this.#fault };
  }

  async close(): Promise<void> {
    // Python takes long to put its libraries away. A launcher is left to end by itself.
    const graceMs = this.lane.plan.workers.launcher.length === 0 ? 0 : undefined;
    const closing = Promise.all([...this.sessions.values()].map((session) => session.close(graceMs)));
    await (this.lane.options.workshop?.seeOff(closing) ?? closing);
  }
}

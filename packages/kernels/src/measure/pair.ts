import type { ArmRole, CardObservation, KernelPhase, KernelPlan, KernelTrial } from "@lanegate/schema";
import { POISON_BYTES } from "../arms/buffers.js";
import type { ArmSession, Sighting, Turn } from "../arms/session.js";
import { inWorkshop } from "../arms/workshop.js";
import { type CaseLane, caseLanes, type Lane, type LaneCard } from "../lane/lane.js";
import type { Draw, Examiner, Sample } from "../workload/examiner.js";
import { Crew, type CrewOptions } from "./crew.js";
import { type Sightings, trialOf } from "./trial.js";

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

/** The arms of one card at work on one case, of which only one is ever awake, and what has been seen of them. */
export class Pair {
  /** Says where the work stands, should a worker fail. */
  when = "while starting";
  /** Further parts of the observation. */
  readonly notes: Partial<CardObservation> = {};
  readonly #crew: Crew;
  readonly #trials: Record<KernelPhase, KernelTrial[]> = { pre_timing: [], timing: [], post_timing: [] };
  readonly #startedMs = performance.now();
  #lane: CaseLane;

  private constructor(
    lane: CaseLane,
    crew: Crew,
    readonly examiner: Examiner,
  ) {
    this.#lane = lane;
    this.#crew = crew;
  }

  /**
   * Starts the arms, does the work for each case and leaves neither behind. A worker's failure is part of the
   * observation, and the cases after it have none.
   */
  static observe(
    whole: Lane,
    card: LaneCard,
    options: CrewOptions,
    work: (pair: Pair) => Promise<void>,
  ): Promise<CardObservation[]> {
    return inWorkshop(whole.options, async (within) => {
      const crew = new Crew({ ...whole, options: within }, card, options);
      const observed: CardObservation[] = [];
      try {
        for (const lane of caseLanes(crew.lane)) {
          const pair = new Pair(lane, crew, await lane.workload.examiner(lane, card));
          await pair.#perform(work);
          observed.push(pair.observation());
          if (!crew.isFit) break;
        }
      } finally {
        await crew.close();
      }
      // What a worker prints as it ends belongs to the evidence too.
      return observed.map((each, at) => (at === observed.length - 1 ? { ...each, ...crew.observation() } : each));
    });
  }

  get lane(): CaseLane {
    return this.#lane;
  }

  get card(): LaneCard {
    return this.#crew.card;
  }

  /** The control, if it takes part, and then the candidate. */
  get sessions(): ArmSession[] {
    return [...this.#sessions.values()];
  }

  get roles(): ArmRole[] {
    return [...this.#sessions.keys()];
  }

  arm(role: ArmRole): ArmSession {
    const session = this.#sessions.get(role);
    if (session === undefined) throw new RangeError(`the ${role} takes no part`);
    return session;
  }

  /** The other arm is stopped meanwhile. */
  takeAlone(role: ArmRole, turn: Turn): Promise<Sighting> {
    for (const [other, session] of this.#sessions) if (other !== role) session.worker.pause();
    return this.arm(role).take(turn);
  }

  get #sessions(): ReadonlyMap<ArmRole, ArmSession> {
    return this.#crew.sessions;
  }

  /** For a benchmark, which sizes its timing once it has seen both arms. */
  retime(timing: Partial<KernelPlan["timing"]>): void {
    const { plan } = this.#lane;
    this.#lane = { ...this.#lane, plan: { ...plan, timing: { ...plan.timing, ...timing } } };
    for (const [role, session] of this.#sessions) session.assign({ role, lane: this.#lane, examiner: this.examiner });
  }

  sample(draw: Draw): Promise<Sample> {
    return this.examiner.sample(draw);
  }

  report(task: string, done: number, total: number): void {
    const { options, cards, plan } = this.lane;
    const places = [cards.length > 1 && `card ${this.card.id}`, plan.problem?.cases[0]?.name, task];
    options.onProgress?.({ task: places.filter(Boolean).join(": "), done, total });
  }

  /** Calls the arms in turn on one set of inputs that is in place, and looks at every buffer after each call. */
  async callOn(phase: KernelPhase, epoch: number, sample: Sample, order: readonly ArmRole[]): Promise<KernelTrial> {
    const seen: Record<ArmRole, Sighting[]> = { control: [], candidate: [] };
    for (const role of order) {
      const session = this.arm(role);
      const sighting = await session.take({ calls: [0], cycles: 1, mode: "eager", poison: poisonAfter(seen[role]) });
      seen[role].push({ ...sighting, inspection: await session.inspect([0]) });
    }
    return this.#record(phase, epoch, [sample], seen, [0]);
  }

  /** Times the arms A-B-B-A on inputs that are in place, and then inspects the given sets. */
  async timeBlock(
    block: number,
    samples: readonly Sample[],
    turns: Record<"timed" | "untimed", Omit<Turn, "poison">>,
    inspected: readonly number[],
  ): Promise<KernelTrial> {
    const seen: Record<ArmRole, Sighting[]> = { control: [], candidate: [] };
    for (const [role, kind] of BLOCK) {
      const sighting = await this.takeAlone(role, { ...turns[kind], poison: poisonAfter(seen[role]) });
      if (kind === "timed") seen[role].push(sighting);
    }
    for (const [role, session] of this.#sessions)
      (seen[role][1] as Sighting).inspection = await session.inspect(inspected);
    return this.#record("timing", block, samples, seen, inspected);
  }

  /** Compares what the arms gave on these samples, and keeps nothing. Outside any phase, no mismatch is explained. */
  async trial(
    phase: KernelPhase | null,
    number: number,
    samples: readonly Sample[],
    seen: Sightings,
    inspected: readonly number[],
  ): Promise<KernelTrial> {
    const outputsOf = (role: ArmRole): unknown[] => seen[role].map(({ outputs }) => outputs);
    const outputs = { control: outputsOf("control"), candidate: outputsOf("candidate") };
    const inHand = { phase: phase ?? "post_timing", number, samples, outputs };
    const trial = trialOf(await this.examiner.compare(inHand), samples, seen, inspected);
    if (phase !== null) this.examiner.explain?.(trial, inHand);
    return trial;
  }

  observation(): CardObservation {
    return {
      ...this.#crew.observation(),
      ...this.#trials,
      ...this.examiner.remarks(),
      ...this.notes,
      elapsed_ms: performance.now() - this.#startedMs,
    };
  }

  async #perform(work: (pair: Pair) => Promise<void>): Promise<void> {
    try {
      await this.#crew.start((when) => {
        this.when = when;
      });
      this.retime({});
      if (this.#crew.isFit) await work(this);
      for (const session of this.sessions) await session.checkLibraries();
    } catch (error) {
      this.#crew.blame(error, this.when);
    }
  }

  async #record(...seen: Parameters<Pair["trial"]>): Promise<KernelTrial> {
    const trial = await this.trial(...seen);
    if (seen[0] !== null) this.#trials[seen[0]].push(trial);
    return trial;
  }
}

function poisonAfter(earlier: readonly Sighting[]): number {
  return POISON_BYTES[earlier.length === 0 ? 0 : 1];
}

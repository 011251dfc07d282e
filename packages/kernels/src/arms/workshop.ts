/** The processes that outlast one run of the arms, or start ahead of it, since PyTorch takes seconds to import. */
import { canonicalJson } from "@lanegate/core";
import type { Step } from "../protocol/messages.js";
import { SETUP_TIMEOUT_MS, type WorkerOptions, WorkerProcess } from "../protocol/worker-process.js";
import type { Card } from "./card.js";

type Command = Omit<WorkerOptions, "timeoutMs">;

interface Spare {
  readonly command: string;
  /** The card that it has been told of. */
  card: string | null;
  readonly started: Promise<WorkerProcess>;
  ready: Promise<WorkerProcess>;
}

interface Resident {
  /** What it was started for. */
  readonly key: string;
  readonly worker: Promise<WorkerProcess>;
  readonly made: Promise<unknown>;
}

export class Workshop {
  /** The user's files that have been read for an arm or a problem. */
  readonly files = new Set<string>();
  /** Somebody waits for each verdict, and then edits. */
  isWatched = false;
  readonly #spares: Spare[] = [];
  /** These import nothing, and each will answer one question about a file. */
  readonly #clerks: Pick<Spare, "command" | "started">[] = [];
  readonly #kept = { round: new Map<string, Promise<unknown>>(), always: new Map<string, Promise<unknown>>() };
  /** By card. */
  readonly #judges = new Map<string, Resident>();
  #card: Card | undefined;
  #leaving: Promise<unknown> = Promise.resolve();

  /**
   * Starts workers until there is one for each arm and judge. They import their libraries, and touch no card. For
   * another round they also open the last card, and one waits to replace the judge, since the problem may be edited.
   */
  stock(command: Command, arms: number, judges: number, round: "first" | "again"): void {
    const key = commandKey(command);
    const count = arms + Math.max(0, judges - (round === "first" ? this.#judges.size : 0));
    for (let waiting = this.#spares.filter((each) => each.command === key).length; waiting < count; waiting++) {
      const started = WorkerProcess.start({ ...command, timeoutMs: SETUP_TIMEOUT_MS });
      this.#spares.push({ command: key, card: null, started, ready: after(started, [environment({})]) });
    }
    if (round === "first") return;
    if (this.#card) this.aim(this.#card, [{ do: "query", question: { warm_up: true } }]);
    while (this.#clerks.length < arms + judges) {
      const started = WorkerProcess.start({ ...command, timeoutMs: SETUP_TIMEOUT_MS });
      started.catch(() => {});
      this.#clerks.push({ command: key, started });
    }
  }

  /** A worker that has been asked nothing: one that waits, if it needs no environment of its own, or else a new one. */
  async clerk(options: WorkerOptions): Promise<WorkerProcess> {
    const fits = this.#clerks[0]?.command === commandKey(options) && Object.keys(options.env ?? {}).length === 0;
    const waiting = fits ? await this.#clerks.shift()?.started.catch(() => undefined) : undefined;
    if (waiting?.isAlive) return waiting;
    await waiting?.close(0);
    return WorkerProcess.start(options);
  }

  /** Has the waiting workers open this card, side by side. */
  aim(card: Card, then: readonly Step[] = []): void {
    this.#card = card;
    for (const spare of this.#spares.filter((each) => each.card === null)) {
      spare.card = cardKey(card);
      spare.ready = after(spare.ready, [environment(card.env), { do: "open", card: card.open }, ...then]);
    }
  }

  /** A worker that sees only this card: one that waits, if it needs no environment of its own, or else a new one. */
  async worker(card: Card, options: Omit<WorkerOptions, "argv">): Promise<WorkerProcess> {
    await this.#leaving;
    const whole = { ...options, argv: card.argv, env: { ...options.env, ...card.env } };
    const fits = ({ command, card: its }: Spare): boolean =>
      command === commandKey(whole) && (its === null || its === cardKey(card));
    const at = Object.keys(options.env ?? {}).length === 0 ? this.#spares.findIndex(fits) : -1;
    const [spare] = at < 0 ? [] : this.#spares.splice(at, 1);
    // One that failed is replaced, so that the failure is seen where it can be told.
    const worker = await (spare && after(spare.ready, [environment(card.env)]).catch(() => undefined));
    if (worker === undefined) return WorkerProcess.start(whole);
    worker.timeoutMs = options.timeoutMs;
    return worker;
  }

  /** A driver takes a while to let a process go. The next worker waits for that, but a watched verdict need not. */
  async seeOff(closing: Promise<unknown>): Promise<void> {
    this.#leaving = Promise.allSettled([this.#leaving, closing]);
    if (!this.isWatched) await closing;
  }

  /** Made once for each key: in this round, or for as long as the workshop is open. */
  keep<Kept>(key: string, make: () => Promise<Kept>, span: "round" | "always" = "round"): Promise<Kept> {
    const store = this.#kept[span];
    const kept = (store.get(key) as Promise<Kept> | undefined) ?? make();
    store.set(key, kept);
    kept.catch(() => store.delete(key));
    return kept;
  }

  /** The user's files may have changed. */
  nextRound(): void {
    this.#kept.round.clear();
  }

  /** The card's one judge. It is replaced if it was started for another key, or has ended. */
  async judge<Judge>(
    card: Card,
    key: string,
    options: Omit<WorkerOptions, "argv">,
    start: (worker: WorkerProcess) => Promise<Judge>,
  ): Promise<Judge> {
    const old = this.#judges.get(card.id);
    const oldWorker = await old?.worker;
    if (old?.key === key && oldWorker?.isAlive) return old.made as Promise<Judge>;
    await oldWorker?.close(0);
    const worker = this.worker(card, options);
    const made = worker.then(start);
    this.#judges.set(card.id, { key, worker, made });
    return made;
  }

  async close(): Promise<void> {
    const spares = [...this.#spares.splice(0), ...this.#clerks.splice(0)].map(({ started }) => started);
    const judges = [...this.#judges.values()].map(({ worker }) => worker);
    this.#judges.clear();
    await Promise.allSettled([...spares, ...judges].map(async (worker) => (await worker).close(0)));
    await this.#leaving;
  }
}

/** Does the work in the options' workshop, or else in one of its own that it closes afterwards. */
export async function inWorkshop<Options extends { readonly workshop?: Workshop }, Result>(
  options: Options,
  work: (options: Options & { readonly workshop: Workshop }) => Promise<Result>,
): Promise<Result> {
  const workshop = options.workshop ?? new Workshop();
  try {
    return await work({ ...options, workshop });
  } finally {
    if (options.workshop === undefined) await workshop.close();
  }
}

function commandKey({ argv, launcher = [], cwd = "" }: Command): string {
  return JSON.stringify([argv, launcher, cwd]);
}

function cardKey({ env, open }: Card): string {
  return canonicalJson({ env, open });
}

function environment(variables: Readonly<Record<string, string>>): Step {
  return { do: "query", question: { environment: variables } };
}

function after(earlier: Promise<WorkerProcess>, steps: readonly Step[]): Promise<WorkerProcess> {
  const ready = earlier.then(async (worker) => {
    await worker.ask(steps, [], SETUP_TIMEOUT_MS);
    return worker;
  });
  ready.catch(() => {});
  return ready;
}

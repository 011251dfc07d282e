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

export class Workshop {
  readonly #spares: Spare[] = [];
  readonly #kept = new Map<string, Promise<unknown>>();
  readonly #owned: WorkerProcess[] = [];

  /** Starts workers until there is one for each arm and judge. They import their libraries, and touch no card. */
  stock(command: Command, arms: number, judges: number): void {
    const key = commandKey(command);
    const count = arms + Math.max(0, judges - this.#owned.length);
    for (let waiting = this.#spares.filter((each) => each.command === key).length; waiting < count; waiting++) {
      const started = WorkerProcess.start({ ...command, timeoutMs: SETUP_TIMEOUT_MS });
      this.#spares.push({ command: key, card: null, started, ready: after(started, [environment({})]) });
    }
  }

  /** Has the waiting workers open this card, side by side. */
  aim(card: Card): void {
    for (const spare of this.#spares.filter((each) => each.card === null)) {
      spare.card = cardKey(card);
      spare.ready = after(spare.ready, [environment(card.env), { do: "open", card: card.open }]);
    }
  }

  /** A worker that sees only this card: one that waits, if it needs no environment of its own, or else a new one. */
  async worker(card: Card, options: Omit<WorkerOptions, "argv">): Promise<WorkerProcess> {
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

  /** Made once for each key. */
  keep<Kept>(key: string, make: () => Promise<Kept>): Promise<Kept> {
    const kept = (this.#kept.get(key) as Promise<Kept> | undefined) ?? make();
    this.#kept.set(key, kept);
    kept.catch(() => this.#kept.delete(key));
    return kept;
  }

  /** Ends this judge when the workshop closes. */
  own(worker: WorkerProcess): void {
    this.#owned.push(worker);
  }

  async close(): Promise<void> {
    await Promise.allSettled([
      ...this.#spares.splice(0).map(async ({ started }) => (await started).close(0)),
      ...this.#owned.splice(0).map((worker) => worker.close(0)),
    ]);
    await Promise.allSettled(this.#kept.values());
    if (this.#owned.length > 0) await this.close();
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

import type { WorkOptions } from "@lanegate/core";
import { checkArguments } from "@lanegate/core";
import type { CampaignCard, ObserverFailure, PreflightObservations, PreflightPlan } from "@lanegate/schema";
import { planArgument, requestArgument } from "./arguments.js";
import { asCampaignCard, selectCards } from "./card-names.js";
import { watchMachine } from "./host/machine.js";
import { type ExpectedServer, findServer } from "./host/server.js";
import { attestStorage } from "./host/storage.js";
import { canSee, discoverCards, findObservers, noObserver } from "./observers/installed.js";
import { watchWindow } from "./window.js";

export interface PreflightRequest extends WorkOptions {
  /**
   * The cards: as a worker reported them, or by PCI address, UUID or number. `["cpu"]` means none.
   * Left out or empty, they are all that the observers list, and listing none is `unknown`.
   */
  readonly cards?: readonly CampaignCard[] | readonly string[];
  /** The cards are only a guess at where the server is. If it turns out to use none, they are not watched. */
  readonly cardsAreGuessed?: boolean;
  /** The one user that may be on the cards. */
  readonly server?: ExpectedServer;
  /** The plan's by default. With 0, one look is enough. */
  readonly windowMs?: number;
  /** Our own processes have just ended: wait up to 5 s for the cards to empty before counting. */
  readonly settle?: boolean;
  /** End at the first card that is not idle, leaving the others unknown. */
  readonly stopEarly?: boolean;
  /** The folder whose storage is attested, unless the plan names one. The current one by default. */
  readonly storagePath?: string;
  /** Where `server_pid_command` runs. */
  readonly cwd?: string;
}

/** Watches the cards for the window, and notes the storage and the machine. A failing observer is an observation. */
export async function observePreflight(
  plan: PreflightPlan,
  request: PreflightRequest = {},
): Promise<PreflightObservations> {
  checkArguments("observePreflight", { plan: [planArgument, plan], request: [requestArgument, request] });
  const { windowMs = plan.window_ms, settle = false, stopEarly = false, signal, onProgress, cwd } = request;
  const [started_at, originMs] = [new Date().toISOString(), performance.now()];
  const storage = await attestStorage(plan.storage.path ?? request.storagePath ?? process.cwd());
  const lookup = { pidCommand: plan.server_pid_command, timeoutMs: plan.timeout_ms, cwd, signal };
  const server = request.server && (await findServer(request.server, lookup));
  const isElsewhere = request.cardsAreGuessed && server && (!server.facts.local || server.facts.uses_gpu === false);
  const asked = request.cards?.length ? request.cards : undefined;
  const { cards, observers, failure } = await chooseCards(plan, isElsewhere ? [] : asked, signal);

  const describeMachine = watchMachine();
  const nowMs = (): number => Math.round(performance.now() - originMs);
  const watch = { plan, cards, observers, serverRootPids: server?.rootPids ?? [], signal, nowMs };
  const window =
    failure && plan.require_idle
      ? NO_LOOKS
      : await watchWindow(watch, { windowMs, settle, stopEarly, signal, onProgress });
  return {
    schema_version: 2,
    started_at,
    window_ms: windowMs,
    cards,
    cards_guessed: request.cardsAreGuessed ?? false,
    observers,
    discovery_failure: failure,
    server: server?.facts ?? null,
    ...window,
    host: describeMachine(),
    storage,
  };
}

const NO_LOOKS = { looks: [], settling_looks: 0 };

async function chooseCards(plan: PreflightPlan, asked: PreflightRequest["cards"], signal?: AbortSignal) {
  const names = asked?.filter((card) => typeof card === "string");
  if (asked !== undefined && names?.every((name) => name === "cpu")) {
    const cards = asked.flatMap((card) =>
      typeof card === "string" || card.kind === "cpu" ? [] : asCampaignCard(card),
    );
    return { cards, observers: await findObservers({ plan, cards, signal }), failure: null };
  }
  const discovery = await discoverCards({ plan, signal });
  const cards = selectCards(discovery.cards, names);
  const observers = discovery.observers.filter(({ name }) => cards.some((card) => canSee(name, card)));
  const [broken] = discovery.failures;
  const unlisted: ObserverFailure = {
    code: "not_listed",
    message: `${discovery.observers.map(({ name }) => name).join(" and ")} lists no card`,
  };
  // With no card named, one that a broken observer hides would otherwise go unnoticed.
  if (names === undefined && broken) return { cards: [], observers: discovery.observers, failure: broken };
  if (cards.length > 0) return { cards, observers, failure: null };
  return {
    cards,
    observers: discovery.observers,
    failure: discovery.observers.length > 0 ? unlisted : noObserver(plan, []),
  };
}

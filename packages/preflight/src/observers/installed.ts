import { argument, checkArguments } from "@lanegate/core";
import { findProgram, sha256File } from "@lanegate/host";
import type {
  CampaignCard,
  ObserverCall,
  ObserverFailure,
  ObserverIdentity,
  ObserverName,
  PreflightPlan,
} from "@lanegate/schema";
import { planArgument } from "../arguments.js";
import type { DiscoveredCard } from "../card-names.js";
import { planPreflight } from "../plan.js";
import { amdSmi } from "./amd-smi.js";
import { nvidiaSmi } from "./nvidia-smi.js";
import type { Observer } from "./observer.js";
import { attempt, probeOf } from "./probe.js";
import { xpuSmi } from "./xpu-smi.js";

export const OBSERVERS: Record<ObserverName, Observer> = {
  "xpu-smi": xpuSmi,
  "nvidia-smi": nvidiaSmi,
  "amd-smi": amdSmi,
};

export interface DiscoveryOptions {
  /** It may name the observer, its path and its time limit. */
  readonly plan?: PreflightPlan;
  /** Only the observers that could see these cards are started. */
  readonly cards?: readonly CampaignCard[];
  readonly signal?: AbortSignal;
}

export function canSee(name: ObserverName, { kind }: CampaignCard): boolean {
  return kind === "other" || kind === OBSERVERS[name].kind;
}

/** The observers that are installed, with the hash and version of each. */
export async function findObservers(options: DiscoveryOptions = {}): Promise<ObserverIdentity[]> {
  const { plan = planPreflight(), cards, signal } = options;
  const found: ObserverIdentity[] = [];
  for (const { name, otherPaths, version: versionOf } of Object.values(OBSERVERS)) {
    if ((plan.observer && plan.observer.name !== name) || cards?.every((card) => !canSee(name, card))) continue;
    const places = plan.observer?.path ? [plan.observer.path] : [name, ...otherPaths];
    const path = places.map((place) => findProgram(place)).find((place) => place !== null);
    if (path === undefined) continue;
    const [version] = await attempt(() => versionOf(probeOf(path, { timeoutMs: plan.timeout_ms, signal })));
    found.push({ name, path, sha256: await sha256File(path), version });
  }
  return found;
}

export function noObserver({ observer }: PreflightPlan, cards: readonly CampaignCard[]): ObserverFailure {
  const useful = Object.values(OBSERVERS).filter(({ name }) => cards.every((card) => canSee(name, card)));
  const names = observer?.name ?? useful.map(({ name }) => name).join(" or ");
  const message = observer?.path
    ? `the observer ${observer.path} is no program`
    : `found no ${names} that can watch it`;
  return { code: "no_observer", message: cards.length === 0 && !observer?.path ? `found no ${names}` : message };
}

export interface CardDiscovery {
  readonly observers: ObserverIdentity[];
  readonly cards: DiscoveredCard[];
  /** Of the observers that are installed but did not answer. */
  readonly failures: ObserverFailure[];
}

/** The Intel, NVIDIA and AMD cards of this machine. With no observer installed there are none; it does not throw for that. */
export async function discoverCards(options: DiscoveryOptions = {}): Promise<CardDiscovery> {
  checkArguments("discoverCards", {
    options: [argument.options({ plan: planArgument, cards: argument.listOf(argument.having("kind")) }), options],
  });
  const { plan = planPreflight(), signal } = options;
  const discovery: CardDiscovery = { observers: await findObservers(options), cards: [], failures: [] };
  for (const { name, path } of discovery.observers) {
    const calls: ObserverCall[] = [];
    const probe = probeOf(path, { timeoutMs: plan.timeout_ms, signal, calls });
    const [cards, failure] = await attempt(() => OBSERVERS[name].discover(probe));
    if (cards) discovery.cards.push(...cards);
    else discovery.failures.push({ ...failure, stdout: calls.at(-1)?.stdout ?? null });
  }
  return discovery;
}

import { sum } from "@lanegate/core/stats";
import type {
  CampaignCard,
  CardReading,
  IdleLook,
  ObserverCall,
  ObserverFailure,
  ObserverIdentity,
  PreflightPlan,
} from "@lanegate/schema";
import { findCard } from "./card-names.js";
import { type DrmScan, scanDrmClients } from "./host/fdinfo.js";
import { executableOf, familyOf } from "./host/processes.js";
import { canSee, noObserver, OBSERVERS } from "./observers/installed.js";
import type { CardSight } from "./observers/observer.js";
import { attempt, probeOf } from "./observers/probe.js";

export interface Watch {
  readonly plan: PreflightPlan;
  readonly cards: readonly CampaignCard[];
  readonly observers: readonly ObserverIdentity[];
  readonly serverRootPids: readonly number[];
  readonly signal?: AbortSignal;
  /** Monotonic. */
  nowMs(): number;
}

/** Asks each observer once, then the kernel. */
export async function takeLook({ plan, cards, observers, serverRootPids, signal, nowMs }: Watch): Promise<IdleLook> {
  const started_ms = nowMs();
  const familyBefore = familyOf(serverRootPids);
  const calls: ObserverCall[] = [];
  const reports: Report[] = [];
  for (const observer of observers) {
    const probe = probeOf(observer.path, { timeoutMs: plan.timeout_ms, signal, calls });
    const [sights, failure] = await attempt(() => OBSERVERS[observer.name].look(probe, cards, observer.version));
    reports.push({ observer, sights: sights ?? [], failure });
  }
  const usesDrm = cards.some(({ kind }) => kind !== "nvidia");
  const scan = usesDrm ? scanDrmClients() : null;
  // A server's worker may start or end while the observer runs.
  const server_pids = [...new Set([...familyBefore, ...familyOf(serverRootPids)])];
  return {
    cards: cards.map((card) => readingOf(card, reports, scan, plan)),
    server_pids,
    server_elsewhere: heldElsewhere(server_pids, cards, reports),
    unreadable_processes: scan?.unreadableProcesses ?? null,
    calls,
    started_ms,
    ended_ms: nowMs(),
  };
}

interface Report {
  readonly observer: ObserverIdentity;
  readonly sights: CardSight[];
  readonly failure: ObserverFailure | null;
}

function readingOf(card: CampaignCard, all: Report[], scan: DrmScan | null, plan: PreflightPlan): CardReading {
  const reports = all.filter(({ observer }) => canSee(observer.name, card));
  const report =
    reports.find(({ sights }) => findCard(card, sights)) ?? reports.find(({ failure }) => failure) ?? reports[0];
  const sight = report && findCard(card, report.sights);
  const pci_address = sight?.pci_address ?? card.pci_address;
  const clients = scan?.clients.filter(({ pciAddress }) => pciAddress !== null && pciAddress === pci_address) ?? [];
  return {
    id: card.id,
    observer: report?.observer.name ?? null,
    device_id: sight?.index ?? null,
    name: sight?.name ?? null,
    pci_address,
    memory_used_bytes: sight?.memory_used_bytes ?? null,
    ...(sight?.mig_instances && { mig_instances: sight.mig_instances }),
    utilization_percent: sight?.utilization_percent ?? null,
    observer_pid: sight?.observer_pid ?? null,
    processes: sight?.processes?.map((row) => ({ ...row, executable: executableOf(row.pid) })) ?? null,
    drm_clients: clients.map(({ pid, memoryBytes, clientId }) => ({
      pid,
      name: null,
      executable: executableOf(pid),
      memory_bytes: memoryBytes,
      ...(clientId !== null && { drm_client_id: clientId }),
    })),
    failure: sight ? sight.failure : report ? (report.failure ?? notListed(card, report)) : noObserver(plan, [card]),
  };
}

function heldElsewhere(pids: number[], cards: Watch["cards"], reports: Report[]): IdleLook["server_elsewhere"] {
  const sights = reports.flatMap((report) => report.sights);
  const watched = new Set(cards.map((card) => findCard(card, sights)));
  return sights.flatMap((sight) => {
    const rows = watched.has(sight) ? [] : (sight.processes?.filter(({ pid }) => pids.includes(pid)) ?? []);
    const memory_bytes = sum(rows.map((row) => row.memory_bytes ?? 0));
    return rows.length === 0 ? [] : { id: sight.id, memory_bytes };
  });
}

function notListed({ pci_address, uuid }: CampaignCard, { observer, sights }: Report): ObserverFailure {
  const others = sights.length === 0 ? "or any other card" : `only ${sights.map(({ id }) => id).join(", ")}`;
  const nameless = pci_address === null && uuid === null && sights.length > 0;
  const message = nameless
    ? "it has no PCI address or UUID to find it by"
    : `${observer.name} does not list it, ${others}`;
  return { code: "not_listed", message };
}

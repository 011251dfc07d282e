import { sum } from "@lanegate/core/stats";
import type { CardHolder, CardReading, IdleLook, ObserverIdentity, PreflightPlan } from "@lanegate/schema";
import { MIB, size } from "./words.js";

export type CardState = "idle" | "busy" | "unknown";
export type OccupantRole = "observer" | "server" | "allowed" | "foreign";

export interface Occupant extends Omit<CardHolder, "drm_client_id"> {
  readonly role: OccupantRole;
}

/** One card in one look. */
export interface CardFinding {
  readonly id: string;
  readonly state: CardState;
  readonly reason: string;
  readonly reading: CardReading;
  readonly occupants: Occupant[];
  readonly unexplainedBytes: number | null;
  readonly toleranceBytes: number;
}

// Idle, a B70 shows 25 to 60 MiB used, an H200 none and an MI300X 283. A CUDA context alone takes several hundred.
const DRIVER_BYTES = { "xpu-smi": 128 * MIB, "nvidia-smi": 64 * MIB, "amd-smi": 320 * MIB };
// Idle MIG slices hold some memory each, about 100 MiB a card in all.
const MIG_BYTES = 128 * MIB;
// xpu-smi itself can hold 206 MiB, and later 2.x does not list itself.
const UNLISTED_OBSERVER_BYTES = 208 * MIB;
// Page tables and the like grow with what a process holds, and are not counted as its own.
const OVERHEAD_SHARE = 0.01;

/** Busy if anything shows a stranger; else unknown if anything could not be read; else idle. */
export function judgeLook(
  plan: PreflightPlan,
  { observers, schema_version = 2 }: { observers: readonly ObserverIdentity[]; schema_version?: number },
  look: IdleLook,
): CardFinding[] {
  return look.cards.map((seen) => {
    // Without CAP_PERFMON, i915 and older xe drivers say 0 whatever is used.
    const isWithheld =
      schema_version >= 2 && seen.observer === "xpu-smi" && seen.memory_used_bytes === 0 && !!look.unreadable_processes;
    const reading = isWithheld ? { ...seen, memory_used_bytes: null } : seen;
    const occupants = occupantsOf(reading, look, plan);
    const { memory_used_bytes: usedBytes, processes, id } = reading;
    const unexplainedBytes =
      usedBytes === null || processes === null ? null : Math.max(0, usedBytes - heldBytes(occupants));
    const version = observers.find(({ name }) => name === reading.observer)?.version ?? null;
    const toleranceBytes = plan.memory_tolerance_bytes ?? defaultTolerance(reading, occupants, version);
    const facts = { reading, occupants, unexplainedBytes, toleranceBytes };
    return { id, ...facts, ...decide(facts, plan.processes_only ? null : isWithheld ? WITHHELD : NO_MEMORY) };
  });
}

const WAY_ON = "to judge by the listed processes alone, give --processes-only, or set `preflight.processes_only: true`";
const NO_MEMORY = `it tells no used memory, so a process that is hidden from here would be missed; ${WAY_ON}`;
const WITHHELD = `its driver says 0 MiB used, as it does to all but root, and other users' processes cannot be read; run as root, or, ${WAY_ON}`;

/** `withoutMemory` is why a card that tells no used memory is unknown, or `null` if the user lets that pass. */
function decide(
  facts: Omit<CardFinding, "id" | "state" | "reason">,
  withoutMemory: string | null,
): Pick<CardFinding, "state" | "reason"> {
  const { reading, occupants, unexplainedBytes, toleranceBytes } = facts;
  const foreign = occupants.filter(({ role }) => role === "foreign");
  if (foreign.length > 0) return { state: "busy", reason: `in use by ${listed(foreign)}` };
  if (unexplainedBytes !== null && unexplainedBytes > toleranceBytes) {
    const reason = `${size(unexplainedBytes)} in use that no listed process explains; ${size(toleranceBytes)} is tolerated`;
    // WSL2 lists a welcome process without its memory, and then all of this may be its own.
    return { state: occupants.some(({ memory_bytes }) => memory_bytes === null) ? "unknown" : "busy", reason };
  }
  if (reading.failure !== null || reading.processes === null) {
    return { state: "unknown", reason: reading.failure?.message ?? "its processes could not be listed" };
  }
  const usedBytes = reading.memory_used_bytes;
  if (usedBytes === null && withoutMemory !== null) return { state: "unknown", reason: withoutMemory };
  const guests = occupants.filter(({ role }) => role !== "observer");
  const company =
    guests.length > 0 ? `only ${listed(guests)}` : occupants.length > 0 ? "only the tool that looked" : "no process";
  return {
    state: "idle",
    reason: `${company}, ${usedBytes === null ? "used memory unknown" : `${size(usedBytes)} used`}`,
  };
}

function occupantsOf(reading: CardReading, look: IdleLook, plan: PreflightPlan): Occupant[] {
  const roleOf = ({ pid, executable }: CardHolder): OccupantRole => {
    if (pid === reading.observer_pid) return "observer";
    if (look.server_pids.includes(pid)) return "server";
    const names = executable === null ? [] : [executable, executable.split("/").at(-1)];
    return plan.allow.some((rule) => names.includes(rule)) ? "allowed" : "foreign";
  };
  // A login manager keeps a copy of the display server's descriptor. Such a client is one user, the welcome one.
  const owners = new Map<number | CardHolder, CardHolder>();
  for (const client of reading.drm_clients) {
    const owner = owners.get(client.drm_client_id ?? client);
    if (owner === undefined || roleOf(owner) === "foreign") owners.set(client.drm_client_id ?? client, client);
  }
  const onlyShares = (pid: number): boolean =>
    reading.drm_clients.some((client) => client.pid === pid) && ![...owners.values()].some((it) => it.pid === pid);

  const witnessed = byPid([...owners.values()]);
  const rows = byPid((reading.processes ?? []).filter(({ pid }) => !onlyShares(pid)));
  return [...new Map([...witnessed, ...rows]).values()].map((holder) => {
    const { pid, name, executable } = holder;
    // xpu-smi counts a duplicated descriptor twice, which could hide a stranger's memory. On AMD it is fdinfo that
    // may lack what compute has allocated.
    const witness = witnessed.get(pid)?.memory_bytes ?? null;
    const believesTool = witness === null || (reading.observer === "amd-smi" && (holder.memory_bytes ?? 0) > witness);
    const memory_bytes = believesTool ? holder.memory_bytes : witness;
    return { pid, name, executable, memory_bytes, role: roleOf(holder) };
  });
}

function heldBytes(occupants: Occupant[]): number {
  return sum(occupants.map(({ memory_bytes }) => memory_bytes ?? 0));
}

function byPid(holders: CardHolder[]): Map<number, CardHolder> {
  const merged = new Map<number, CardHolder>();
  for (const holder of holders) {
    const earlier = merged.get(holder.pid)?.memory_bytes ?? null;
    merged.set(
      holder.pid,
      earlier === null ? holder : { ...holder, memory_bytes: earlier + (holder.memory_bytes ?? 0) },
    );
  }
  return merged;
}

function defaultTolerance(
  { observer, mig_instances }: CardReading,
  occupants: Occupant[],
  version: string | null,
): number {
  const hidesItself =
    observer === "xpu-smi" && /^[2-9]/.test(version ?? "") && !occupants.some(({ role }) => role === "observer");
  const guestBytes = heldBytes(occupants.filter(({ role }) => role === "server" || role === "allowed"));
  return (
    DRIVER_BYTES[observer ?? "xpu-smi"] +
    (mig_instances ? MIG_BYTES : 0) +
    (hidesItself ? UNLISTED_OBSERVER_BYTES : 0) +
    Math.round(guestBytes * OVERHEAD_SHARE)
  );
}

const SHOWN_OCCUPANTS = 3;

function listed(occupants: Occupant[]): string {
  const shown = occupants.slice(0, SHOWN_OCCUPANTS).map(({ pid, name, executable, memory_bytes, role }) => {
    const notes = [`pid ${pid}`, memory_bytes === null ? "" : size(memory_bytes), role === "foreign" ? "" : role];
    return `${executable ?? name ?? "a process"} (${notes.filter(Boolean).join(", ")})`;
  });
  const more = occupants.length - shown.length;
  return shown.join(", ") + (more > 0 ? ` and ${more} more` : "");
}

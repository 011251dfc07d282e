import { pciAddressOf } from "@lanegate/host";
import type { ObserverFailure } from "@lanegate/schema";
import {
  type Device,
  type Output,
  type Parser,
  parseDiscovery,
  parsePs,
  parseStats,
  parseVersion,
  XpuSmiError,
} from "@lanegate/xpu-smi";
import { type DiscoveredCard, findCard } from "../card-names.js";
import type { CardSight, Observer } from "./observer.js";
import { type Answer, attempt, exitFault, type Probe } from "./probe.js";

export const xpuSmi: Observer = {
  name: "xpu-smi",
  kind: "intel",
  otherPaths: [],

  version: async (probe) => read(await probe("--version"), parseVersion).version,

  async discover(probe) {
    const cards: DiscoveredCard[] = [];
    for (const card of await list(probe)) {
      const [detail] = await attempt(() => detailOf(probe, card));
      const [memory_bytes, driver_version] = [detail?.memoryTotalBytes ?? null, detail?.driverVersion ?? null];
      cards.push({ ...card, memory_bytes, driver_version });
    }
    return cards;
  },

  async look(probe, wanted, version) {
    // A card that drops off the bus renumbers the rest, so each look asks again which index is which.
    const cards = await list(probe);
    const watched = new Set(wanted.map((card) => findCard(card, cards)));
    const [ps, psFailure] = await attempt(() => processesOf(probe, cards, version));
    const sights: CardSight[] = [];
    for (const card of cards) {
      const [load, loadFailure] = ps && watched.has(card) ? await attempt(() => loadOf(probe, card)) : [null, null];
      const rows = ps?.rows.filter(({ deviceId }) => deviceId === card.index);
      const lacksOwnRow = ps?.listsItself && !rows?.some(({ pid }) => pid === ps.pid);
      sights.push({
        ...card,
        memory_used_bytes: load?.usedBytes ?? null,
        utilization_percent: load?.utilizationPercent ?? null,
        observer_pid: ps?.pid ?? null,
        processes: rows?.map(({ pid, name, memoryBytes }) => ({ pid, name, memory_bytes: memoryBytes })) ?? null,
        failure: psFailure ?? (lacksOwnRow ? noOwnRow(version) : loadFailure),
      });
    }
    return sights;
  },
};

function read<Result extends Output>(answer: Answer, parser: Parser<Result>, version?: string | null): Result {
  try {
    const result = parser(answer.stdout, { version: version ?? undefined });
    // Among the lines of a table, one that was passed over could be a process.
    const losses = ["ragged_row", "further_output", result.kind === "ps" && result.format === "text" && "ignored_line"];
    const unread = result.warnings.find(({ code }) => losses.includes(code));
    if (unread) throw answer.fault("unknown_shape", `printed something that was not read: ${unread.message}`);
    return result;
  } catch (error) {
    if (!(error instanceof XpuSmiError)) throw error;
    if (error.code === "tool_error" || error.code === "no_devices")
      throw answer.fault("tool_error", `says: ${error.message}`);
    if (answer.code !== 0) throw exitFault(answer);
    const keys = { expected_keys: [...error.expectedKeys], seen_keys: [...error.seenKeys] };
    throw answer.fault("unknown_shape", `printed something unknown: ${error.message}`, keys);
  }
}

async function list(probe: Probe): Promise<DiscoveredCard[]> {
  const { devices } = read(await probe("discovery", "-j"), parseDiscovery);
  return devices.flatMap(({ deviceId, name, bdf, uuid }) => {
    const pci_address = pciAddressOf(bdf);
    const id = pci_address ?? uuid;
    if (deviceId === null || id === null) return [];
    const facts = { memory_bytes: null, driver_version: null };
    return { id, kind: "intel", name: name ?? "Intel GPU", pci_address, uuid, index: deviceId, ...facts };
  });
}

async function detailOf(probe: Probe, { index }: DiscoveredCard): Promise<Device | undefined> {
  const { devices } = read(await probe("discovery", "-d", String(index), "-j"), parseDiscovery);
  return devices.find(({ deviceId }) => deviceId === index);
}

async function processesOf(probe: Probe, cards: DiscoveredCard[], version: string | null) {
  const answer = await probe("ps", "-j");
  const { processes: rows, warnings } = read(answer, parsePs, version);
  if (answer.code !== 0) throw exitFault(answer);
  // Most error lines are harmless, but 2.x also goes on, and exits 0, when it cannot list one card's processes.
  const remarks = [...answer.stderr.split("\n"), ...warnings.map(({ message }) => message)];
  const complaint = remarks.find((line) => /error|fail/i.test(line) && /process/i.test(line));
  if (complaint) throw answer.fault("tool_error", `says: ${complaint.trim()}`);
  const stray = rows.find(({ deviceId }) => !cards.some(({ index }) => index === deviceId));
  if (stray)
    throw answer.fault("unknown_shape", `has a row for device ${stray.deviceId}, which discovery does not list`);
  return {
    rows,
    pid: answer.pid,
    listsItself: alwaysListsItself(version) || rows.some(({ pid }) => pid === answer.pid),
  };
}

/** 1.3.7 hides processes that have run nothing, and later 2.x leaves itself out. */
function alwaysListsItself(version: string | null): boolean {
  return /^(?:1\.[0-2]\.\d+|1\.3\.[0-6]|2\.0\.0)$/.test(version ?? "");
}

function noOwnRow(version: string | null): ObserverFailure {
  const hint = version?.startsWith("1.2.") ? "; 1.2 can list no processes on the xe driver, so upgrade it" : "";
  return {
    code: "not_listed",
    message: `\`xpu-smi ps\` lacks its own row on this card, so its query failed there${hint}`,
  };
}

async function loadOf(probe: Probe, card: DiscoveredCard) {
  const answer = await probe("stats", "-d", String(card.index), "-j");
  const stats = read(answer, parseStats).devices.find(({ deviceId }) => deviceId === card.index);
  if (stats === undefined) throw answer.fault("unknown_shape", "answered for another device");
  if (stats.memoryUsedBytes !== null) return { ...stats, usedBytes: stats.memoryUsedBytes };

  const [detail] = await attempt(() => detailOf(probe, card));
  if (!detail?.memoryTotalBytes || !detail.memoryFreeBytes) throw answer.fault("tool_error", "gives no used memory");
  return { ...stats, usedBytes: detail.memoryTotalBytes - detail.memoryFreeBytes };
}

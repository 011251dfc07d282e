import { readFileSync } from "node:fs";

const POLL_MS = 100;
const MIB = 1024 * 1024;

/**
 * Calls `onExcess` once a process and its descendants hold more than `limitBytes`; returns the way to stop watching.
 * A limit on address space would not do: drivers and JavaScript engines reserve far more than they use.
 */
export function watchMemory(pid: number, limitBytes: number, onExcess: (message: string) => void): () => void {
  if (!Number.isFinite(limitBytes)) return () => {};
  const timer = setInterval(() => {
    const bytes = residentBytes(pid);
    const [used, limit] = [bytes, limitBytes].map((amount) => Math.round(amount / MIB));
    if (bytes > limitBytes) onExcess(`took ${used} MiB of memory, past its limit of ${limit} MiB`);
  }, POLL_MS);
  return () => clearInterval(timer);
}

/** How many processes the system has ended for lack of memory. */
export function countOomKills(): number {
  return Number(/^oom_kill (\d+)/m.exec(readProc("vmstat"))?.[1] ?? 0);
}

/** 0 where there is no /proc. */
function residentBytes(pid: number): number {
  const ownKib = Number(/^VmRSS:\s*(\d+)/m.exec(readProc(`${pid}/status`))?.[1] ?? 0);
  const children = readProc(`${pid}/task/${pid}/children`).match(/\d+/g) ?? [];
  return children.reduce((bytes, child) => bytes + residentBytes(Number(child)), ownKib * 1024);
}

function readProc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, "latin1");
  } catch {
    return "";
  }
}

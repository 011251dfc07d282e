import { readFileSync } from "node:fs";

/** How many processes the system has ended for lack of memory. */
export function countOomKills(): number {
  return Number(/^oom_kill (\d+)/m.exec(readProc("vmstat"))?.[1] ?? 0);
}

/**
 * Of a process and its descendants; 0 where there is no /proc. A limit on address space would not do, since drivers
 * and JavaScript engines reserve far more than they use.
 */
export function residentBytes(pid: number): number {
  const ownKib = Number(/^VmRSS:\s*(\d+)/m.exec(readProc(`${pid}/status`))?.[1] ?? 0);
  const children = readProc(`${pid}/task/${pid}/children`).match(/\d+/g) ?? [];
  return children.reduce((bytes, child) => bytes + residentBytes(Number(child)), ownKib * 1024);
}

export function readProc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, "utf8");
  } catch {
    return "";
  }
}

import { existsSync } from "node:fs";
import { namesIn, targetOf, textOf } from "./files.js";

const FIRST_USER_ID = 1000;

export function listPids(proc = "/proc"): number[] {
  return (namesIn(proc) ?? []).filter((name) => /^\d+$/.test(name)).map(Number);
}

/** What each of a process's descriptors points to. `null` if it is not ours to read. */
export function descriptorsOf(pid: number, proc = "/proc"): Map<string, string> | null {
  const descriptors = namesIn(`${proc}/${pid}/fd`);
  if (descriptors === null) return existsSync(`${proc}/${pid}`) ? null : new Map();
  const targets = descriptors.map((fd): [string, string] => [fd, targetOf(`${proc}/${pid}/fd/${fd}`) ?? ""]);
  // Without the right to trace a process, its descriptors can be listed but not followed.
  return targets.length > 1 && targets.every(([, target]) => target === "") ? null : new Map(targets);
}

/** The file that a process runs. Only root may read that of a system user, so there its command line is believed. */
export function executableOf(pid: number, proc = "/proc"): string | null {
  const executable = targetOf(`${proc}/${pid}/exe`);
  if (executable !== null) return executable.replace(/ \(deleted\)$/, "");
  const userId = /^Uid:\s+(\d+)/m.exec(textOf(`${proc}/${pid}/status`) ?? "")?.[1];
  return Number(userId) < FIRST_USER_ID ? textOf(`${proc}/${pid}/cmdline`)?.split("\0", 1)[0] || null : null;
}

/** These processes, their descendants, and the orphans in any process group that one of them leads. */
export function familyOf(roots: readonly number[]): number[] {
  if (roots.length === 0) return [];
  const relatives = new Map<number, number[]>();
  const alive = listPids();
  for (const pid of alive) {
    const stat = textOf(`/proc/${pid}/stat`) ?? "";
    const [, parent, group] = stat
      .slice(stat.lastIndexOf(")") + 2)
      .split(" ", 3)
      .map(Number);
    for (const elder of [parent ?? 0, group ?? 0]) relatives.set(elder, [...(relatives.get(elder) ?? []), pid]);
  }
  const family = new Set(roots.filter((pid) => alive.includes(pid)));
  for (const pid of family) for (const relative of relatives.get(pid) ?? []) family.add(relative);
  return [...family];
}

import { readdirSync, readFileSync } from "node:fs";

/** Processes come and go while they are read, and other systems have no `/proc`. */
export function attempt<Result>(read: () => Result): Result | null {
  try {
    return read();
  } catch {
    return null;
  }
}

/** The server's process group, and every descendant, in whatever group. */
export function processesOf(serverPid: number): number[] {
  const pids = attempt(() => readdirSync("/proc"))?.filter((name) => /^\d+$/.test(name)) ?? [];
  const table = pids.map((pid) => {
    const stat = attempt(() => readFileSync(`/proc/${pid}/stat`, "utf8")) ?? "";
    const [, parent, group] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return { pid: Number(pid), parent: Number(parent), group: Number(group) };
  });
  const found = new Set(table.filter(({ group }) => group === serverPid).map(({ pid }) => pid));
  for (const known of found) for (const { pid, parent } of table) if (parent === known) found.add(pid);
  return [...found];
}

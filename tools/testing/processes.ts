import { readFileSync } from "node:fs";
import { expect } from "vitest";

/** An orphan that nobody reaps stays listed, as a zombie. */
export function isRunning(pid: number | string): boolean {
  try {
    return !readFileSync(`/proc/${pid}/stat`, "utf8").includes(") Z ");
  } catch {
    return false;
  }
}

export async function expectToEnd(...pids: (number | string)[]): Promise<void> {
  await expect.poll(() => pids.filter(isRunning), { timeout: 60_000 }).toEqual([]);
}

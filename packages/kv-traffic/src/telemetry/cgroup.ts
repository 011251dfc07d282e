import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { resolveUserPath } from "@lanegate/host";
import type { KvMemorySample } from "@lanegate/schema";
import { KvError } from "../errors.js";

const MOUNTS = ["/sys/fs/cgroup", "/sys/fs/cgroup/memory"];
// Version 2 also lists counters that are no shortage of memory, such as `sock_throttled`.
const EVENTS = ["low", "high", "max", "oom", "oom_kill", "oom_group_kill"];

/** The folder of a cgroup, given as a path or as its name in /proc/PID/cgroup. */
export function findCgroup(name: string, baseDir?: string): string {
  const places = [resolveUserPath(name, baseDir), ...MOUNTS.map((mount) => join(mount, name))];
  const found = places.find((place) => sampleCgroup(place) !== null);
  if (found !== undefined) return found;
  const why = places.some(existsSync) ? "it has neither memory.events nor memory.failcnt" : "no such folder";
  throw new KvError("bad_cgroup", `cannot read the cgroup ${name}: ${why}; /proc/PID/cgroup names the server's`);
}

/** Reads a cgroup of either version; `null` if it is not there. */
export function sampleCgroup(dir: string): KvMemorySample | null {
  const read = (file: string): string => {
    try {
      return readFileSync(join(dir, `memory.${file}`), "utf8");
    } catch {
      return "";
    }
  };
  // "No limit" is `max` in version 2, and a number past 2^53 in version 1.
  const number = (file: string): number | null => {
    const value = Number.parseInt(read(file), 10);
    return Number.isSafeInteger(value) && value >= 0 ? value : null;
  };
  const table = (file: string, keys: string[]): Record<string, number> => {
    const rows = [...read(file).matchAll(/^(\w+) (\d+)/gm)].filter(([, key = ""]) => keys.includes(key));
    return Object.fromEntries(rows.map(([, key, value]) => [key, Number(value)]));
  };

  const events = table("events", EVENTS);
  if (Object.keys(events).length > 0) {
    return {
      limit_bytes: number("max"),
      current_bytes: number("current"),
      peak_bytes: number("peak"),
      swap_bytes: number("swap.current"),
      events,
    };
  }
  const failcnt = number("failcnt");
  if (failcnt === null) return null;
  const { swap, total_swap } = table("stat", ["swap", "total_swap"]);
  const withSwap = number("memsw.failcnt");
  return {
    limit_bytes: number("limit_in_bytes"),
    current_bytes: number("usage_in_bytes"),
    peak_bytes: number("max_usage_in_bytes"),
    swap_bytes: total_swap ?? swap ?? null,
    events: {
      failcnt,
      ...(withSwap !== null && { memsw_failcnt: withSwap }),
      ...table("oom_control", ["oom_kill", "under_oom"]),
    },
  };
}

import { grouped } from "@lanegate/core";
import type { Case, Finding } from "./case.js";

const gib = (bytes: number): string => `${(bytes / 2 ** 30).toFixed(2)} GiB`;

/** Did the host tier stay in real memory, within its limit? */
export function memory({ run }: Case): Finding {
  if (!run?.memory) return { verdict: "unknown", mandatory: false, reason: "no cgroup was read" };
  const { cgroup, before, after } = run.memory;
  if (after === null) return { verdict: "unknown", reason: `the cgroup ${cgroup} was gone at the end of the run` };
  const measured = { observed: after, threshold: { events: 0, swap_bytes: 0 } };
  const faults = Object.entries(after.events)
    .filter(([, count]) => count > 0)
    .map(
      ([name, count]) => `${name} is ${grouped(count)}${count === before.events[name] ? " (from before the run)" : ""}`,
    );
  if (after.swap_bytes) faults.push(`${grouped(after.swap_bytes)} bytes are in swap`);
  if (faults.length > 0)
    return { ...measured, verdict: "fail", reason: `the cgroup was short of memory: ${faults.join(", ")}` };

  const used = after.peak_bytes ?? after.current_bytes;
  const parts = [
    "no memory events",
    after.swap_bytes === null ? "swap is not counted" : "no swap",
    ...(used === null ? [] : [`${gib(used)} used`]),
    after.limit_bytes === null ? "no limit set" : `a limit of ${gib(after.limit_bytes)}`,
  ];
  return { ...measured, verdict: "pass", reason: parts.join(", ") };
}

import { availableParallelism, cpus, loadavg, release } from "node:os";
import { sum } from "@lanegate/core/stats";
import type { PreflightObservations } from "@lanegate/schema";
import { targetOf, textOf } from "./files.js";

// The kernel gives its first PID namespace this number on every machine.
const HOST_PID_NAMESPACE = "pid:[4026531836]";
const SHORTEST_SAMPLE_MS = 500;

function cpuTimes(): { busyMs: number; idleMs: number; atMs: number } {
  const times = cpus().map((cpu) => cpu.times);
  const busyMs = sum(times.map(({ user, nice, sys, irq }) => user + nice + sys + irq));
  return { busyMs, idleMs: sum(times.map(({ idle }) => idle)), atMs: performance.now() };
}

/** Starts measuring the CPUs' load. The function that it returns describes the machine, with the load since. */
export function watchMachine(): () => PreflightObservations["host"] {
  const before = cpuTimes();
  return () => {
    const after = cpuTimes();
    const [busyMs, idleMs] = [after.busyMs - before.busyMs, after.idleMs - before.idleMs];
    const measured = after.atMs - before.atMs >= SHORTEST_SAMPLE_MS && busyMs + idleMs > 0;
    return {
      boot_id: textOf("/proc/sys/kernel/random/boot_id")?.trim() ?? null,
      kernel: release(),
      in_pid_namespace: (targetOf("/proc/self/ns/pid") ?? HOST_PID_NAMESPACE) !== HOST_PID_NAMESPACE,
      wsl: /microsoft/i.test(release()),
      cpu_count: availableParallelism(),
      load_average_1min: loadavg()[0] ?? 0,
      cpu_busy_percent: measured ? Math.round((100 * busyMs) / (busyMs + idleMs)) : null,
    };
  };
}

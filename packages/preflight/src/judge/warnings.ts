import { counted } from "@lanegate/core";
import type { PreflightObservations, PreflightPlan } from "@lanegate/schema";
import type { CardVerdict } from "./card-verdict.js";

const BUSY_CPU_PERCENT = 25;

/** What limits the verdict, or may disturb a measurement, without deciding it. */
export function warningsOf(
  plan: PreflightPlan,
  observations: PreflightObservations,
  verdicts: CardVerdict[],
): string[] {
  const { cards, host, looks, server, discovery_failure } = observations;
  const warnings: string[] = [];
  if (!plan.require_idle) warnings.push("`require_idle` is off: nothing proves that the cards were free");
  if (server?.local === false) warnings.push("the server is on another machine, whose cards are not watched");
  if (cards.length === 0) {
    const { cpu_busy_percent: busy, load_average_1min: load, cpu_count: cpus } = host;
    if (discovery_failure === null && (busy ?? (100 * load) / cpus) > BUSY_CPU_PERCENT) {
      const figure =
        busy === null ? `the load average is ${load.toFixed(1)} on ${cpus} CPUs` : `the CPUs were ${busy}% busy`;
      warnings.push(`${figure}; other work makes timings noisy`);
    }
    return warnings;
  }
  for (const { id, state, memory_used_bytes } of verdicts) {
    if (state !== "idle" || memory_used_bytes !== null) continue;
    warnings.push(`card ${id} was judged by its listed processes alone; one that is hidden from here would be missed`);
  }
  for (const { id, mig_instances, observer } of looks.at(-1)?.cards ?? []) {
    if (mig_instances) warnings.push(`card ${id} is split by MIG; a slice that is hidden from here may be in use`);
    if (observer === "amd-smi") warnings.push(`card ${id}: the reading of amd-smi has never been tried on a real card`);
  }
  const blind = "only the cards' used memory shows them";
  if (host.wsl) warnings.push(`WSL2 hides the processes of Windows; ${blind}`);
  else if (host.in_pid_namespace) warnings.push(`this container may hide the processes outside it; ${blind}`);
  const unreadable = looks.at(-1)?.unreadable_processes;
  if (unreadable)
    warnings.push(
      `${counted(unreadable, "process", "processes")} of other users cannot be read without root; ${blind}`,
    );
  return warnings;
}

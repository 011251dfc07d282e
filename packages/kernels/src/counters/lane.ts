import type { CounterPlan, CountersSection, KernelPlan } from "@lanegate/schema";
import { KernelError } from "../errors.js";
import { planCounters } from "./plan.js";

const NEED_A_DRIVER = ["launches", "geometry", "spills", "registers"];

/**
 * Phase B's plan for a lane. It refuses what only the candidate makes unmeasurable, because a rehearsal, having the
 * control in both arms, would not show that.
 */
export function planPhaseB(section: CountersSection, kernel: KernelPlan): CounterPlan {
  const cards = kernel.cards.map(({ id, control, candidate }) => ({
    id,
    device: candidate.device,
    control: control.launches,
    candidate: candidate.launches,
  }));
  const plan = planCounters(section, cards);
  const backends = [kernel.control.backend, kernel.candidate.backend];
  for (const { card, profiler, mandatory } of plan.cards) {
    if (profiler === "ncu" && backends.includes("opencl")) {
      refuse(
        `Nsight Compute cannot profile OpenCL, so the bytes on card ${card} cannot be measured: use the cuda backend`,
      );
    }
    const blind = mandatory.find((gate) => NEED_A_DRIVER.includes(gate));
    if (blind !== undefined && backends.includes("torch") && (profiler === "perf" || profiler === null)) {
      refuse(`\`${blind}\` is mandatory, and cannot be measured: nothing on card ${card} tells what PyTorch launches`);
    }
  }
  return plan;
}

function refuse(message: string): never {
  throw new KernelError("unavailable", "backend_unavailable", `counters: ${message}`);
}

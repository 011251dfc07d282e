import type { CardObservation, KernelPlan, KernelTiming } from "@lanegate/schema";
import { bytesMovedOf } from "../workload/tensors.js";

interface Share {
  readonly share_of_peak: number | null;
  readonly peak: "memory" | "arithmetic" | null;
}

/** The candidate's rate as a share of the card's limit that it is nearer to. `plan` is of one case. */
export function shareOfPeak(plan: KernelPlan, { limits }: CardObservation, timing: KernelTiming | null): Share {
  const callsPerSecond = timing === null ? 0 : (1000 * plan.timing.calls) / timing.candidate_ms;
  const shareOf = (work?: number | null, peak?: number | null): number =>
    work && peak ? (work * callsPerSecond) / peak : 0;
  const memory = shareOf(bytesMovedOf(plan), limits?.peak_bytes_per_second);
  const arithmetic = shareOf(plan.problem?.cases[0]?.work.flops, limits?.peak_flops_per_second);
  if (memory + arithmetic === 0) return { share_of_peak: null, peak: null };
  return { share_of_peak: Math.max(memory, arithmetic), peak: arithmetic > memory ? "arithmetic" : "memory" };
}

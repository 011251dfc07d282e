/** A time that the card cannot reach means that work was left out, or that the work was counted wrongly. */
import { sum } from "@lanegate/core/stats";
import type { CardObservation, KernelPlan, KernelTiming } from "@lanegate/schema";
import { ROLES } from "../roles.js";
import { bytesMovedOf, bytesOf, withRole } from "../workload/tensors.js";
import { otherTimingsOf } from "./fresh.js";

/** The peak is a measurement too. */
const MEMORY_MARGIN = 1.15;
/** Narrower types than the measured one run twice as fast. */
const ARITHMETIC_MARGIN = 2.3;
const CACHES_TO_OUTGROW = 4;

export function limitWarnings(plan: KernelPlan, card: CardObservation, warm: KernelTiming): string[] {
  const { peak_bytes_per_second: bytesPeak, peak_flops_per_second: flopsPeak } = card.limits ?? {};
  const { calls, input_sets } = plan.timing;
  const { tensors } = plan.workload;
  const cacheBytes = card.candidate?.device?.cache_bytes ?? Number.POSITIVE_INFINITY;
  const { cold } = otherTimingsOf(plan, card);
  // What a brief turn writes may never leave the cache.
  const keptBytes = Math.min(sum(withRole(tensors, "output").map(bytesOf)), cacheBytes / (card.fresh?.calls ?? 1));
  const outgrowsCache = input_sets * sum(tensors.map(bytesOf)) > CACHES_TO_OUTGROW * cacheBytes;
  const bounds = [
    { of: "memory", cache: "cold", timing: cold, work: bytesMovedOf(plan) - keptBytes, peak: bytesPeak },
    {
      of: "memory",
      cache: "warm",
      timing: outgrowsCache ? warm : undefined,
      work: bytesMovedOf(plan),
      peak: bytesPeak,
    },
    { of: "arithmetic", cache: "warm", timing: warm, work: plan.problem?.cases[0]?.work.flops, peak: flopsPeak },
  ];
  return ROLES.flatMap((arm) =>
    bounds
      .flatMap(({ of, cache, timing, work, peak }) => {
        const share = timing && work && peak ? (1000 * calls * work) / timing[`${arm}_ms`] / peak : 0;
        if (share <= (of === "memory" ? MEMORY_MARGIN : ARITHMETIC_MARGIN)) return [];
        return `the ${arm} is faster than ${of} allows (${Math.round(100 * share)}% of the peak, ${cache}): it may skip work, work where the timer does not look, or need only part of its inputs`;
      })
      .slice(0, 1),
  );
}

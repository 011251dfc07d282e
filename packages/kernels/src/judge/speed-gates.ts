import type { Gate } from "@lanegate/core";
import type { KernelPlan, KernelTiming } from "@lanegate/schema";
import { gate, unmeasured } from "./gate.js";
import { formatMs } from "./words.js";

export function minSavingMs({ timing }: KernelPlan, { control_ms }: KernelTiming): number {
  return timing.min_saving.unit === "ms" ? timing.min_saving.value : (control_ms * timing.min_saving.value) / 100;
}

export function isSpeedGate(id: string): boolean {
  return /^(block_wins|median_saving|no_case_slower)/.test(id);
}

export function speedGates(plan: KernelPlan, timing: KernelTiming | null): Gate[] {
  const { blocks, min_wins, min_saving } = plan.timing;
  const threshold = { [min_saving.unit]: min_saving.value };
  if (timing === null) return [unmeasured("block_wins", min_wins), unmeasured("median_saving", threshold)];
  const { median, low, high } = timing.saving_ms;
  const percent = (100 * median) / timing.control_ms;
  const needed = min_saving.unit === "ms" ? formatMs(min_saving.value) : `${min_saving.value}%`;
  const saved = `${formatMs(median)} a cycle (${percent.toFixed(1)}%; interval ${formatMs(low)} to ${formatMs(high)})`;
  return [
    gate(
      "block_wins",
      timing.wins >= min_wins,
      timing.wins,
      min_wins,
      `won ${timing.wins} of ${blocks} blocks; ${min_wins} needed`,
    ),
    gate(
      "median_saving",
      median >= minSavingMs(plan, timing),
      { ms: median, percent },
      threshold,
      `saves ${saved}; ${needed} needed`,
    ),
  ];
}

/** What makes these times doubtful, in plain words. */
export function timingWarnings({ drift, order }: KernelTiming): string[] {
  const change = (percent: number): string => `${Math.abs(percent).toFixed(1)}% ${percent > 0 ? "slower" : "faster"}`;
  const orders = Object.entries(order).filter(([, effect]) => effect.flagged);
  return [
    ...(drift.flagged
      ? [`drift: the later blocks ran ${change(drift.percent)} than the earlier; look at heat, clocks and other load`]
      : []),
    ...orders.map(
      ([arm, { percent }]) =>
        `order effect: the ${arm} ran ${change(percent)} in its second turn of a block than in its first`,
    ),
  ];
}

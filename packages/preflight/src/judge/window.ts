import type { IdleLook, PreflightPlan } from "@lanegate/schema";

/** A pause this much longer than planned means that we were stopped, and saw nothing meanwhile. */
const MAX_DELAY_MS = 10_000;

/** The length of the unbroken watch that ends with the last look. */
export function watchedMs(plan: PreflightPlan, looks: readonly IdleLook[]): number {
  const first = looks.findLast((look, at) => {
    const before = looks[at - 1];
    return before === undefined || look.started_ms - before.ended_ms > plan.interval_ms + MAX_DELAY_MS;
  });
  return (looks.at(-1)?.started_ms ?? 0) - (first?.started_ms ?? 0);
}

import { median } from "@lanegate/core/stats";
import { POISON_BYTES } from "../arms/buffers.js";
import { ROLES } from "../roles.js";
import type { Pair } from "./pair.js";

/** Above this, launching is too small a part of a call to mislead. */
const LONG_CALL_MS = 2;
const REPLAYED_CALLS = 4;

/**
 * A call of the slower arm, once the epochs have run. Theirs are launched one by one, which can take many times as long
 * as a replay; cycles that were sized by them would be so short that starting each one showed in the ratio.
 */
export async function slowerCallMs(pair: Pair): Promise<number> {
  const { pre_timing } = pair.observation();
  const eagerMs = Math.max(...ROLES.map((arm) => median(pre_timing.flatMap((each) => each[arm][1]?.elapsed_ms ?? []))));
  const { mode } = pair.lane.plan.timing;
  if (mode === "eager" || eagerMs > LONG_CALL_MS) return eagerMs;
  pair.when = "in its first graph";
  const run = { calls: Array<number>(REPLAYED_CALLS).fill(0), cycles: 1, mode };
  for (const session of pair.sessions)
    await session.take({ ...run, before: [{ do: "run", ...run }], poison: POISON_BYTES[0], unseen: true });
  return Math.max(...pair.sessions.map(({ msPerCall }) => msPerCall));
}

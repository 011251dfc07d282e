import type { ArmSession } from "../arms/session.js";
import { SETUP_TIMEOUT_MS } from "../protocol/worker-process.js";
import type { Pair } from "./pair.js";

// A worker serves every case of a problem.
const known = new WeakMap<ArmSession, { bytes?: number | null; flops?: number | null }>();

/** Notes the best that the card can do, as the control's worker finds it. */
export async function measurePeaks(pair: Pair): Promise<void> {
  pair.when = "while the device's limits were measured";
  const control = pair.arm("control");
  const peaks = known.get(control) ?? {};
  known.set(control, peaks);
  peaks.bytes ??= (await control.worker.ask([{ do: "bandwidth" }], [], SETUP_TIMEOUT_MS)).results[0].bytes_per_second;
  if (pair.lane.plan.problem?.cases[0]?.work.flops)
    peaks.flops ??= (
      await control.worker.ask([{ do: "arithmetic" }], [], SETUP_TIMEOUT_MS)
    ).results[0].flops_per_second;
  pair.notes.limits = { peak_bytes_per_second: peaks.bytes, peak_flops_per_second: peaks.flops ?? null };
}

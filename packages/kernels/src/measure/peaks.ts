import type { ResultOf } from "../protocol/messages.js";
import { SETUP_TIMEOUT_MS } from "../protocol/worker-process.js";
import type { Pair } from "./pair.js";

/** Notes the best that the card can do, as the control's worker finds it. */
export async function measurePeaks(pair: Pair): Promise<void> {
  pair.when = "while the device's limits were measured";
  const { bytes_per_second } = await peakOf(pair, "bandwidth");
  const arithmetic = pair.lane.plan.problem?.cases[0]?.work.flops ? await peakOf(pair, "arithmetic") : null;
  pair.notes.limits = {
    peak_bytes_per_second: bytes_per_second,
    peak_flops_per_second: arithmetic?.flops_per_second ?? null,
  };
}

/** One measurement serves every case, and every save. */
function peakOf<Name extends "bandwidth" | "arithmetic">(pair: Pair, name: Name): Promise<ResultOf<Name>> {
  const measure = async (): Promise<ResultOf<Name>> =>
    (await pair.arm("control").worker.ask([{ do: name }], [], SETUP_TIMEOUT_MS)).results[0] as ResultOf<Name>;
  return pair.lane.options.workshop?.keep(`${name} of card ${pair.card.id}`, measure, "always") ?? measure();
}

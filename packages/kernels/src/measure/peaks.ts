import { SETUP_TIMEOUT_MS } from "../protocol/worker-process.js";
import type { Pair } from "./pair.js";

/** Notes the best that the card can do, as the control's worker finds it. */
export async function measurePeaks(pair: Pair): Promise<void> {
  pair.when = "while the device's limits were measured";
  const reply = await pair.sessions[0]?.worker.ask([{ do: "bandwidth" }], [], SETUP_TIMEOUT_MS);
  pair.notes.limits = { peak_bytes_per_second: reply?.results[0].bytes_per_second ?? null };
}

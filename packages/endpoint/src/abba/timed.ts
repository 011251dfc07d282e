import type { Gate } from "@lanegate/core";
import { median } from "@lanegate/core/stats";
import type { EndpointFigures } from "@lanegate/schema";
import { timingOf } from "../decode/arrivals.js";
import type { NamedPass } from "../decode/gates.js";
import { whyUntimed } from "../decode/warnings.js";
import { percent } from "../decode/wording.js";

/** Has each leg a true rate, and is a gain more than the servers' ways of streaming could explain? */
export function timedGate(passes: readonly NamedPass[], { legs, change_pct: change }: EndpointFigures): Gate {
  const gate = { id: "timed", mandatory: true };
  const untimed = passes.find(({ name }) => legs.some((leg) => leg.name === name && leg.tok_s === null));
  if (untimed !== undefined) {
    const reason = `${untimed.name}: ${whyUntimed(untimed.pass.rows)}`;
    return { ...gate, verdict: "unknown", observed: "untimed", threshold: null, reason };
  }
  const doubtPct = 100 * Math.max(0, ...passes.map(doubtOf));
  const measured = { ...gate, observed: doubtPct, threshold: change?.median ?? null };
  if (change === null || change.median <= 0 || change.median > doubtPct)
    return { ...measured, verdict: "pass", reason: "the way that answers were streamed explains no gain" };
  const reason = `the gain of ${percent(change.median)} may come from bundled or buffered tokens alone, which can move a rate by ${doubtPct.toFixed(2)}%`;
  return { ...measured, verdict: "unknown", reason };
}

function doubtOf({ pass }: NamedPass): number {
  const doubts = pass.rows.map(timingOf).flatMap((timing) => (typeof timing === "string" ? [] : timing.doubt));
  return doubts.length > 0 ? median(doubts) : 0;
}

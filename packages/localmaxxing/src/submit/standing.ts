import { convertRate, type Gate, verdictOf } from "@lanegate/schema";
import { provenanceIn } from "../assemble/provenance.js";
import { LocalMaxxingError } from "../errors.js";
import type { Payload } from "../payload/schema.js";
import type { Service } from "../service/http.js";
import { readStanding, type Standing } from "../service/leaderboard.js";

/** Reads the leaderboard now. Only a campaign claims a record, so only its run must beat what stands there. */
export async function standingGate(service: Service, payload: Payload, allowLower: boolean): Promise<Gate> {
  service.onProgress?.({ task: "Reading the leaderboard" });
  const mandatory = !allowLower && provenanceIn(payload.notes)?.source === "campaign";
  const gate = { id: "standing_record", mandatory, observed: payload.tokSOut };
  try {
    return { ...gate, ...judgeStanding(payload, await readStanding(service.url, payload, service)) };
  } catch (error) {
    if (!(error instanceof LocalMaxxingError) || error.code === "rate_limited") throw error;
    return {
      ...gate,
      verdict: "unknown",
      threshold: null,
      reason: `the leaderboard could not be read: ${error.message}`,
    };
  }
}

function judgeStanding(
  payload: Payload,
  { record, complete, otherQuantizations }: Standing,
): Pick<Gate, "verdict" | "threshold" | "reason"> {
  if (record === null) {
    if (!complete) return { verdict: "unknown", threshold: null, reason: "the leaderboard could be read only in part" };
    const others =
      otherQuantizations.length > 0 ? `; on these cards the model is listed as ${otherQuantizations.join(", ")}` : "";
    return {
      verdict: "pass",
      threshold: null,
      reason: `no run stands for this model, quantization, card count and concurrency${others}`,
    };
  }
  const ours = provenanceIn(payload.notes);
  const formula = record.formula ?? (ours?.baseline?.id === record.id ? ours.baseline.formula : null);
  const converted = formula && ours && convertRate(record.tokensPerSecond, formula, ours.formula);
  const threshold = converted ?? record.tokensPerSecond;
  const how = converted === null ? "as listed, by a formula that may differ" : `as ${ours?.formula}`;
  const beats = payload.tokSOut > threshold;
  const reason = `${payload.tokSOut.toFixed(3)} tok/s ${beats ? "beats" : "does not beat"} run ${record.id}, ${threshold.toFixed(3)} tok/s ${how}`;
  return { verdict: verdictOf(beats), threshold, reason };
}

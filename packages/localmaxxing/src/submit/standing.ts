import { type Gate, verdictOf } from "@lanegate/core";
import { convertRate } from "@lanegate/schema";
import { isRandomWeightRun, type Provenance, provenanceIn } from "../assemble/provenance.js";
import { LocalMaxxingError } from "../errors.js";
import type { Payload } from "../payload/schema.js";
import type { Service } from "../service/http.js";
import { type Rivals, readRivals, type StandingRecord } from "../service/leaderboard.js";

/** Reads the leaderboard now. Only a campaign claims a record, so only its run must beat what stands there. */
export async function standingGate(service: Service, payload: Payload, allowLower: boolean): Promise<Gate> {
  service.onProgress?.({ task: "Reading the leaderboard" });
  const mandatory = !allowLower && provenanceIn(payload.notes)?.source === "campaign";
  const finding = await readRivals(service.url, payload, service).then(
    (rivals) => judgeStanding(payload, rivals),
    unread,
  );
  // A demo goes only to this machine, where a service that keeps no leaderboard is no reason to stop.
  const isHarmless = finding.verdict === "unknown" && isRandomWeightRun(payload);
  return { id: "standing_record", mandatory: mandatory && !isHarmless, observed: payload.tokSOut, ...finding };
}

type Finding = Pick<Gate, "verdict" | "threshold" | "reason">;

function unread(error: unknown): Finding {
  if (!(error instanceof LocalMaxxingError) || error.code === "rate_limited") throw error;
  return { verdict: "unknown", threshold: null, reason: `the leaderboard could not be read: ${error.message}` };
}

function judgeStanding(payload: Payload, { rivals, complete, otherQuantizations }: Rivals): Finding {
  const ours = provenanceIn(payload.notes);
  // Converting can change the order: the run that beat a `100-events` record may be listed below it.
  const [record] = rivals.map((rival) => comparable(rival, ours)).sort((a, b) => b.rate - a.rate);
  const beats = record === undefined || payload.tokSOut > record.rate;
  if (beats && !complete)
    return { verdict: "unknown", threshold: null, reason: "the leaderboard could be read only in part" };
  if (record === undefined) {
    const others =
      otherQuantizations.length > 0 ? `; on these cards the model is listed as ${otherQuantizations.join(", ")}` : "";
    return {
      verdict: "pass",
      threshold: null,
      reason: `no run stands for this model, quantization, card count and concurrency${others}`,
    };
  }
  const reason = `${payload.tokSOut.toFixed(3)} tok/s ${beats ? "beats" : "does not beat"} run ${record.id}, ${record.rate.toFixed(3)} tok/s ${record.how}`;
  return { verdict: verdictOf(beats), threshold: record.rate, reason };
}

// A baseline's rate may have been copied from the site, which rounds it.
const ROUNDING = 0.005;

/** A rival's rate under our formula, if its own is known from its notes or from the campaign's baseline. */
function comparable(rival: StandingRecord, ours: Provenance | null): { id: string; rate: number; how: string } {
  const { id, tokensPerSecond: listed } = rival;
  const baseline = ours?.baseline;
  const isBaseline = baseline?.id === id || Math.abs(Number(baseline?.id) - listed) <= ROUNDING;
  const formula = rival.formula ?? (isBaseline ? baseline?.formula : null);
  const converted = formula && ours ? convertRate(listed, formula, ours.formula) : null;
  return converted === null
    ? { id, rate: listed, how: "as listed, by a formula that may differ" }
    : { id, rate: converted, how: `as ${ours?.formula}` };
}

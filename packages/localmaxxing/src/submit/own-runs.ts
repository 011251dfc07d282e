import { provenanceIn } from "../assemble/provenance.js";
import { LocalMaxxingError } from "../errors.js";
import type { Payload } from "../payload/schema.js";
import type { Service } from "../service/http.js";
import { folded } from "../service/leaderboard.js";
import { listRuns, type StoredRun } from "../service/runs.js";

const SECOND_SPEEDS = ["ttftMs", "tokSPrefill", "tokSTotal"] as const;

/** The service keeps 16 digits of a float. */
export function isClose(a: number, b: number): boolean {
  return Math.abs(a - b) <= Math.abs(a) * 1e-12;
}

/** The figures that tell one measurement from another. Memory counts only where no second speed was measured. */
export function telltaleMetrics(payload: Payload): ("tokSOut" | (typeof SECOND_SPEEDS)[number] | "peakVramGb")[] {
  const hasSecondSpeed = SECOND_SPEEDS.some((name) => payload[name] !== undefined);
  return ["tokSOut", ...SECOND_SPEEDS, ...(hasSecondSpeed ? [] : (["peakVramGb"] as const))];
}

/** Host fields are never compared, since the service swaps in a hardware profile that it already has. */
export function isSameRun(payload: Payload, run: StoredRun): boolean {
  const evidence = provenanceIn(payload.notes)?.evidenceSha256;
  if (evidence !== undefined && evidence === provenanceIn(run.notes)?.evidenceSha256) return true;
  const agrees = (ours: string, theirs: string | null | undefined): boolean =>
    !theirs || folded(ours) === folded(theirs);
  return (
    agrees(payload.hfId, run.model?.hfId ?? run.hfId) &&
    agrees(payload.quantization, run.engine?.quantization) &&
    telltaleMetrics(payload).every((name) => {
      const [ours, theirs] = [payload[name], run[name]];
      return ours === undefined || theirs == null || isClose(ours, theirs);
    })
  );
}

interface Look {
  readonly run: StoredRun | null;
  /** Why the absence of a run proves nothing. */
  readonly doubt: string | null;
}

/** Looks for this run among the user's own, hidden ones included. */
export async function findOwnRun(service: Service, payload: Payload): Promise<Look> {
  service.onProgress?.({ task: "Looking through your runs" });
  try {
    const { runs, complete } = await listRuns(service, "/api/runs", { mine: "true" });
    return {
      run: runs.find((run) => isSameRun(payload, run)) ?? null,
      doubt: complete ? null : "your runs could be read only in part",
    };
  } catch (error) {
    if (!(error instanceof LocalMaxxingError) || error.code === "bad_key" || error.code === "rate_limited") throw error;
    return { run: null, doubt: `your runs could not be read: ${error.message}` };
  }
}

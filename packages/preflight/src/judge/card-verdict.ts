import type { Gate, Verdict } from "@lanegate/core";
import type { ObserverFailure, PreflightObservations } from "@lanegate/schema";
import type { CardFinding, CardState, Occupant } from "./card.js";

/** One card over the window. The figures are of the look that decided. */
export interface CardVerdict {
  readonly id: string;
  readonly name: string;
  readonly device_id: number | null;
  readonly state: CardState;
  readonly reason: string;
  readonly memory_used_bytes: number | null;
  readonly unexplained_bytes: number | null;
  readonly tolerance_bytes: number;
  readonly processes: Occupant[];
  readonly failure: ObserverFailure | null;
}

const VERDICTS: Record<CardState, Verdict> = { idle: "pass", busy: "fail", unknown: "unknown" };

export const CUT_SHORT = "idle so far, but the window was cut short";

export function decidingFinding(findings: CardFinding[]): CardFinding | undefined {
  const first = (state: CardState): CardFinding | undefined => findings.find((finding) => finding.state === state);
  return first("busy") ?? first("unknown") ?? findings.at(-1);
}

export function cardVerdict(
  { id, name }: PreflightObservations["cards"][number],
  finding: CardFinding | undefined,
  isCovered: boolean,
  { server, host }: PreflightObservations,
): CardVerdict {
  let { state, reason } = finding ?? { state: "unknown" as CardState, reason: "it was never looked at" };
  if (state === "idle" && !isCovered) [state, reason] = ["unknown", CUT_SHORT];
  // The user of the card may be the very server that we could not find, or that the driver knows by another pid.
  const serverIsSeen = finding?.occupants.some(({ role }) => role === "server");
  if (state === "busy" && server?.local && !serverIsSeen && (!server.found || host.in_pid_namespace || host.wsl)) {
    [state, reason] = [
      "unknown",
      `${reason}; that may be the server under test, whose processes cannot be told from here`,
    ];
  }
  return {
    id,
    name: finding?.reading.name ?? name,
    device_id: finding?.reading.device_id ?? null,
    state,
    reason,
    memory_used_bytes: finding?.reading.memory_used_bytes ?? null,
    unexplained_bytes: finding?.unexplainedBytes ?? null,
    tolerance_bytes: finding?.toleranceBytes ?? 0,
    processes: finding?.occupants ?? [],
    failure: finding?.reading.failure ?? null,
  };
}

export function cardGate({
  id,
  state,
  reason,
  processes,
  unexplained_bytes,
  tolerance_bytes,
  failure,
}: CardVerdict): Gate {
  const foreign = processes.filter(({ role }) => role === "foreign").length;
  return {
    id: `idle:${id}`,
    verdict: VERDICTS[state],
    mandatory: true,
    observed: { state, foreign_processes: failure && foreign === 0 ? null : foreign, unexplained_bytes },
    threshold: { state: "idle", foreign_processes: 0, unexplained_bytes: tolerance_bytes },
    reason,
  };
}

import { type Gate, type JsonValue, verdictOf } from "@lanegate/core";

/** A mandatory gate. `holds` is `null` for what was not measured. */
export function gate(
  id: string,
  holds: boolean | null,
  observed: JsonValue,
  threshold: JsonValue,
  reason: string,
): Gate {
  return { id, verdict: verdictOf(holds), mandatory: true, observed, threshold, reason };
}

export function unmeasured(id: string, threshold: JsonValue, reason = "not measured"): Gate {
  return gate(id, null, null, threshold, reason);
}

/** The first mandatory gate that failed, or else the first that is unknown. */
export function firstTrouble(gates: readonly Gate[]): Gate | undefined {
  const mandatory = gates.filter((each) => each.mandatory);
  return mandatory.find(({ verdict }) => verdict === "fail") ?? mandatory.find(({ verdict }) => verdict === "unknown");
}

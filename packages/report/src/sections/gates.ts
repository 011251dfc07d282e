import type { Gate } from "@lanegate/schema";
import { table } from "../document/blocks.js";
import { formatValue } from "../document/format.js";
import type { Block } from "../document/model.js";

const MAX_VALUE_CHARACTERS = 160;

/** A value for a narrow cell. The record holds it whole. */
function brief(value: Gate["observed"]): string {
  const text = formatValue(value).replace(/\b([0-9a-f]{8})[0-9a-f]{56}\b/g, "$1…");
  return text.length > MAX_VALUE_CHARACTERS ? `${text.slice(0, MAX_VALUE_CHARACTERS)}…` : text;
}

export function gateTable(gates: readonly Gate[]): Block[] {
  const rows = gates.map(({ id, verdict, mandatory, observed, threshold, reason }) => [
    { verdict },
    { code: id },
    brief(observed),
    brief(threshold),
    mandatory ? reason : `${reason} (not mandatory)`,
  ]);
  return table(["Verdict", "Gate", "Observed", "Threshold", "Reason"], rows);
}

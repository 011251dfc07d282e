import type { Gate } from "@lanegate/schema";
import { table } from "../document/blocks.js";
import { formatValue } from "../document/format.js";
import type { Block } from "../document/model.js";

export function gateTable(gates: readonly Gate[]): Block[] {
  const rows = gates.map(({ id, verdict, mandatory, observed, threshold, reason }) => [
    { verdict },
    { code: id },
    formatValue(observed),
    formatValue(threshold),
    mandatory ? reason : `${reason} (not mandatory)`,
  ]);
  return table(["Verdict", "Gate", "Observed", "Threshold", "Reason"], rows);
}

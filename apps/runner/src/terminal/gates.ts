import { type Gate, mergeCardGates, type Verdict } from "@lanegate/core";
import { colors } from "./colors.js";
import { plain, table } from "./text.js";

const PAINT = { pass: colors.green, fail: colors.red, unknown: colors.yellow };

/** `PASS  what was found`: the line that a judging command leads with. */
export function verdictLine(verdict: Verdict, reason: string): string {
  return `${colors.bold(PAINT[verdict](verdict.toUpperCase()))}  ${plain(reason)}`;
}

/** One line a gate. */
export function gateTable(gates: readonly Gate[]): string {
  const rows = mergeCardGates(gates).map(({ verdict, id, reason, mandatory }) => [
    PAINT[verdict](verdict),
    plain(id),
    plain(reason) + (mandatory ? "" : colors.dim(" (not mandatory)")),
  ]);
  return table(rows);
}

export function warningLine(warning: string): string {
  return `${colors.yellow("warning:")} ${plain(warning)}`;
}

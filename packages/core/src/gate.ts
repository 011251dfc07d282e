import { z } from "zod";
import { argument, checkArguments } from "./arguments.js";

export const verdictSchema = z.enum(["pass", "fail", "unknown"]);
export type Verdict = z.infer<typeof verdictSchema>;

export const jsonValueSchema = z.json();
export type JsonValue = z.infer<typeof jsonValueSchema>;

export const gateSchema = z.strictObject({
  id: z.string().min(1),
  verdict: verdictSchema,
  mandatory: z.boolean(),
  observed: jsonValueSchema,
  threshold: jsonValueSchema,
  reason: z.string(),
});
export type Gate = z.infer<typeof gateSchema>;

/** Fail if a mandatory gate fails, else unknown if one is unknown. With no mandatory gate nothing was proved. */
export function overallVerdict(gates: readonly Gate[]): Verdict {
  checkArguments("overallVerdict", { gates: [argument.listOf(argument.having("verdict")), gates] });
  const verdicts = gates.filter((gate) => gate.mandatory).map((gate) => gate.verdict);
  if (verdicts.includes("fail")) return "fail";
  return verdicts.length === 0 || verdicts.includes("unknown") ? "unknown" : "pass";
}

/** The verdict of a condition, where `null` means that it was not measured. */
export function verdictOf(holds: boolean | null): Verdict {
  if (holds === null) return "unknown";
  return holds ? "pass" : "fail";
}

/** For display: each gate's cards side by side, and those that found the same as one row, such as `quiet@0,1,2`. */
export function mergeCardGates(gates: readonly Gate[]): Gate[] {
  checkArguments("mergeCardGates", { gates: [argument.listOf(argument.having("verdict")), gates] });
  const byName = new Map<string, Map<string, Gate>>();
  for (const gate of gates) {
    const [name = "", card] = gate.id.split(/@(?=[^@]+$)/);
    const rows = byName.get(name) ?? new Map<string, Gate>();
    // A gate of no card gets a key of its own.
    const finding = JSON.stringify({ ...gate, id: card === undefined ? rows.size : name });
    const twin = rows.get(finding);
    byName.set(name, rows.set(finding, twin ? { ...twin, id: `${twin.id},${card}` } : gate));
  }
  return [...byName.values()].flatMap((rows) => [...rows.values()]);
}

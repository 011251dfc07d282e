import { type Gate, verdictOf } from "@lanegate/core";
import { CampaignError } from "../errors.js";

const MAX_FAULTS_IN_REASON = 5;
/** `Math.log` and its kin may differ in the last digit from one Node to the next. */
const RELATIVE_TOLERANCE = 1e-12;

export function gateOf(id: string, found: readonly string[], whenNone: string): Gate {
  const faults = [...new Set(found)];
  const shown = faults.slice(0, MAX_FAULTS_IN_REASON);
  if (faults.length > shown.length) shown.push(`and ${faults.length - shown.length} more`);
  const verdict = verdictOf(faults.length === 0);
  return { id, verdict, mandatory: true, observed: faults, threshold: [], reason: shown.join("; ") || whenNone };
}

/** Evidence that cannot be read is a finding. A newer format is not, and is thrown on. */
export async function faultsOrDamage(look: () => Promise<string[]>): Promise<string[]> {
  try {
    return await look();
  } catch (error) {
    if (error instanceof CampaignError && error.code === "damaged_evidence") return [error.message];
    throw error;
  }
}

/** Deep equality of JSON values. */
export function isSame(a: unknown, b: unknown): boolean {
  if (typeof a === "number" && typeof b === "number") return Math.abs(a - b) <= RELATIVE_TOLERANCE * Math.abs(a);
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return a === b;
  if (Array.isArray(a) !== Array.isArray(b)) return false;
  return Object.keys({ ...a, ...b }).every((key) => isSame(Reflect.get(a, key), Reflect.get(b, key)));
}

/** The ids of the gates that differ, in whatever order they stand. A reason is prose, which may be worded better. */
export function differingGates(stored: readonly Gate[], due: readonly Gate[]): string[] {
  const named = (gates: readonly Gate[], id: string): Gate[] =>
    gates.filter((gate) => gate.id === id).map((gate) => ({ ...gate, reason: "" }));
  const ids = new Set([...stored, ...due].map(({ id }) => id));
  return [...ids].filter((id) => !isSame(named(stored, id), named(due, id)));
}

/** Whether each number that was stored is there in `due` too. A later judge may add figures, or reword texts. */
export function figuresHold(stored: unknown, due: unknown): boolean {
  if (typeof stored === "string") return typeof due === "string";
  if (typeof stored !== "object" || stored === null) return isSame(stored, due);
  if (typeof due !== "object" || due === null) return false;
  if (Array.isArray(stored) && !(Array.isArray(due) && due.length === stored.length)) return false;
  return Object.entries(stored).every(([key, value]) => figuresHold(value, Reflect.get(due, key)));
}

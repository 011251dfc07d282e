import { messageOf } from "@lanegate/core";
import type { KernelArm } from "@lanegate/schema";
import { KernelError } from "../../errors.js";
import { evaluate, parseFormula, type Scope, splitList } from "./formula.js";

type Formulas = NonNullable<KernelArm["launch"]>;

/** The parts of `<<<grid, block, shared bytes>>>`, of which the first two may be `(x, y)` or `dim3(x, y)`. */
export function parseLaunch(text: string): Formulas {
  const [grid, block, shared_bytes, ...rest] = splitList(text);
  const extents = (part: string): string[] => {
    const inner = splitList(/^(?:dim3\s*)?[([](.*)[)\]]$/s.exec(part)?.[1] ?? "");
    return inner.length > 1 || (inner.length === 1 && part.startsWith("dim3")) ? inner : [part];
  };
  if (grid && block && rest.length === 0 && [grid, block].every((part) => extents(part).length <= 3)) {
    return { grid: extents(grid), block: extents(block), shared_bytes };
  }
  const forms = "<<<grid, block>>> or <<<grid, block, shared bytes>>>, such as <<<(cdiv(n, 16), rows), 16>>>";
  throw new KernelError("input", "invalid_arm", `launch \`${text}\`: expected ${forms}`);
}

/** A count of groups, items or bytes. */
export function extentOf(formula: string | number, scope: Scope, least = 1): number {
  try {
    const value = evaluate(parseFormula(String(formula)), scope);
    if (Number.isSafeInteger(value) && value >= least && value < 2 ** 32) return value;
    const advice = Number.isInteger(value) || value < 0 ? "" : "; round it with ceil() or floor()";
    throw new Error(`it is ${value}, not a whole number from ${least} to 2^32 - 1${advice}`);
  } catch (cause) {
    throw new KernelError("input", "invalid_arm", `launch \`${formula}\`: ${messageOf(cause)}`, { cause });
  }
}

/** The arm's defines, and then the case's own values, which win. */
export function valuesOf(arm: KernelArm, own: Readonly<Record<string, string | number>>): Scope["values"] {
  return new Map(Object.entries({ ...arm.defines, ...own }).map(([name, value]) => [name, String(value)]));
}

import type { KernelArm, KernelSection } from "@lanegate/schema";
import type { Axes } from "@lanegate/search";
import { defineWarnings } from "../arms/compiled/sources.js";
import { requireBuiltin } from "../arms/native/builtin.js";
import { backendOfFile } from "../arms/native/file.js";
import { backendNameOf } from "../arms/registry.js";
import { KernelError } from "../errors.js";
import { product } from "../workload/product.js";

const MAX_VARIANTS = 1024;

export type Defines = NonNullable<KernelArm["defines"]>;

/** The section's `tune` values, or else those of the parameters that a built-in kernel leaves unset. */
export function sweepOf(section: KernelSection): Axes {
  const { candidate } = section;
  const backend = backendNameOf(section, "candidate");
  const isFile = backendOfFile(candidate.kernel) !== undefined;
  const offered = backend === "torch" || isFile ? null : requireBuiltin(candidate.kernel).parameters[backend];
  const unset = Object.entries(offered ?? {}).filter(([name]) => candidate.defines?.[name] === undefined);
  const axes: [string, readonly Defines[string][]][] = section.tune ? Object.entries(section.tune) : unset;
  if (axes.length === 0) {
    const advice = offered === null ? "; declare some with --param NAME=1,2,4 or under `tune:`" : "";
    refuse(`${candidate.kernel} has no parameters to sweep on ${backend}${advice}`);
  }
  const total = product(axes.map(([, values]) => values.length));
  if (total > MAX_VARIANTS) refuse(`${total} variants are more than the limit of ${MAX_VARIANTS}`);
  return Object.fromEntries(axes);
}

/** A misspelt macro compiles, and crowns one of several equal kernels. A pasted name may still be used, so it only warns. */
export async function unusedParameterWarnings(
  { candidate, tune = {} }: KernelSection,
  baseDir: string,
): Promise<string[]> {
  const swept = Object.entries(tune).map(([name, values]) => [name, values.join(" ")]);
  return defineWarnings({ ...candidate, defines: { ...candidate.defines, ...Object.fromEntries(swept) } }, baseDir);
}

function refuse(message: string): never {
  throw new KernelError("input", "nothing_to_tune", message);
}

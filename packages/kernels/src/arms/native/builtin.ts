import { didYouMean } from "@lanegate/core";
import { BUILTIN_KERNELS, type BuiltinKernel, planBuiltin } from "@lanegate/native";
import type { GatherOperation, KernelArm } from "@lanegate/schema";
import { KernelError } from "../../errors.js";
import { geometrySchema, type NativeCard } from "./messages.js";
import type { Recipe } from "./recipe.js";

function arms(): BuiltinKernel[] {
  return BUILTIN_KERNELS.filter(({ op }) => op !== "scale-add");
}

export function findBuiltin(name: string): BuiltinKernel | undefined {
  return arms().find((kernel) => kernel.name === name);
}

export function requireBuiltin(name: string): BuiltinKernel {
  const found = findBuiltin(name);
  if (found !== undefined) return found;
  const names = arms().map((kernel) => kernel.name);
  const help = didYouMean(name, names) || `; give a .c, .cu or .cl file, or one of ${names.join(", ")}`;
  throw new KernelError("input", "unknown_kernel", `no kernel \`${name}\`${help}`);
}

/** Under gather-finalize, a gather kernel is followed by scale-add, as in the incumbent. */
export function builtinRecipe(arm: KernelArm, card: NativeCard, gather: GatherOperation): Recipe {
  const kernel = requireBuiltin(arm.kernel);
  if (kernel.op === "gather-finalize" && gather.op === "gather") refuse(arm, "computes gather-finalize, not gather");
  const misplaced = (["entry", "flags", "launch"] as const).find((key) => arm[key] !== undefined);
  if (misplaced !== undefined) refuse(arm, `is built in, so it takes no \`${misplaced}\``);
  if (kernel.canonicalOnly && arm.route_maps === "any") refuse(arm, "takes only the canonical route map");

  const request = { device: card, shape: gather, dtype: gather.dtype, arithmetic: gather.arithmetic };
  const parameters = parametersOf(arm);
  const main = { op: kernel.op, ...planBuiltin(kernel.name, { ...request, parameters }) };
  const isWhole = kernel.op === gather.op;
  const plans = isWhole ? [main] : [main, { op: "scale-add" as const, ...planBuiltin("scale-add", request) }];
  const identity = { source_sha256: plans.map(({ sha256 }) => sha256).join(" "), parameters: { ...main.parameters } };
  return {
    name: isWhole ? kernel.name : `${kernel.name} + scale-add`,
    routeMaps: kernel.canonicalOnly ? "canonical" : "any",
    identity,
    fingerprint: identity,
    parts: plans.map(({ op, entry, geometry, source }) => ({
      op,
      entry,
      geometry: geometrySchema.parse(geometry),
      code: source,
    })),
  };
}

function parametersOf(arm: KernelArm): Record<string, number> {
  const entries = Object.entries(arm.defines ?? {}).map(([name, value]) => {
    if (value === "" || Number.isNaN(Number(value))) refuse(arm, `takes a number as ${name}, not \`${value}\``);
    return [name, Number(value)];
  });
  return Object.fromEntries(entries);
}

function refuse(arm: KernelArm, why: string): never {
  throw new KernelError("input", "invalid_arm", `the kernel \`${arm.kernel}\` ${why}`);
}

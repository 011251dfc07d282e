/** How a compiled function is called in one case: its arguments in order, and its geometry. */
import { messageOf } from "@lanegate/core";
import type { KernelParameter } from "@lanegate/native";
import type { KernelArm, TensorSpec } from "@lanegate/schema";
import type { CaseSignature } from "../../operation/signature.js";
import { type Argument, argumentOf } from "./argument.js";
import { kindOf, type ParameterKind } from "./c-types.js";
import type { Scope } from "./formula.js";
import { extentOf, valuesOf } from "./launch.js";
import { invalidArm } from "./target.js";

const IN_PLACE = " after";

export interface Callee {
  readonly entry: string;
  /** `null` where the declaration is not known. */
  readonly parameters: readonly KernelParameter[] | null;
  /** The text of each argument, or `undefined` to go by the parameters' names. */
  readonly written: readonly string[] | undefined;
  /** `null` for a function that is called once. */
  readonly launch: Required<NonNullable<KernelArm["launch"]>> | null;
}

export type CaseCall = {
  args: Argument[];
  geometry: { grid: number[]; block: number[]; shared_bytes: number } | null;
};

export function callOf(arm: KernelArm, callee: Callee, { tensors, values }: CaseSignature): CaseCall {
  const scope = { values: valuesOf(arm, values), tensors: byArgumentName(tensors) };
  const args = pair(arm, callee, scope).map(({ text, taken, label }): Argument => {
    if (taken.kind === "queue") return { queue: taken.byPointer ? "pointer" : "object" };
    if (taken.kind === "stream") return { stream: true };
    try {
      return argumentOf(text, taken, scope);
    } catch (cause) {
      throw invalidArm(arm, `\`${text}\` cannot be ${label} of ${callee.entry}: ${messageOf(cause)}`, cause);
    }
  });
  const passed = args.map((argument) => ("tensor" in argument ? argument.tensor : null));
  const missing = [...scope.tensors.values()].find(({ name, role }) => role === "output" && !passed.includes(name));
  if (missing) {
    throw invalidArm(
      arm,
      `${callee.entry} must write \`${missing.name}\`, which is not among its arguments. ${offer(scope)}`,
    );
  }
  const { launch } = callee;
  const geometry = launch && {
    grid: launch.grid.map((each) => extentOf(each, scope)),
    block: launch.block.map((each) => extentOf(each, scope)),
    shared_bytes: extentOf(launch.shared_bytes, scope, 0),
  };
  return { args, geometry };
}

/** Two arguments of one type pass every check in either order, but their names may tell. */
export function swapWarnings({ entry, parameters, written }: Callee): string[] {
  const names = (parameters ?? []).filter(({ type }) => !isSupplied(kindOf(type))).map(({ name }) => name);
  if (written?.length !== names.length) return [];
  return written.flatMap((text, at) => {
    const other = names.indexOf(text);
    const isSwapped = other > at && written[other] === names[at];
    return isSwapped
      ? [`${entry} is given \`${text}\` as its \`${names[at]}\`, and \`${names[at]}\` as its \`${text}\``]
      : [];
  });
}

/** An input that is updated in place is one argument, and an output. */
function byArgumentName(tensors: readonly TensorSpec[]): Map<string, TensorSpec> {
  const updated = (name: string): boolean => tensors.some((each) => each.name === name + IN_PLACE);
  const own = tensors.filter(({ name }) => !name.endsWith(IN_PLACE));
  return new Map(own.map((each) => [each.name, updated(each.name) ? { ...each, role: "output" } : each]));
}

/** Lanegate gives the queue or stream, whether or not the call has a word in its place. */
function isSupplied({ kind }: ParameterKind): boolean {
  return kind === "queue" || kind === "stream";
}

function pair(arm: KernelArm, callee: Callee, scope: Scope): { text: string; taken: ParameterKind; label: string }[] {
  const { entry, parameters, written } = callee;
  if (parameters === null) {
    if (written === undefined) throw invalidArm(arm, `write the arguments of ${entry} in parentheses. ${offer(scope)}`);
    return written.map((text, at) => ({ text, taken: { kind: "unknown" }, label: `argument ${at + 1}` }));
  }
  const declared = parameters.map(({ name, type }) => ({
    name,
    taken: kindOf(type),
    text: `${type} ${name ?? ""}`.trim(),
  }));
  const declaration = `${entry}(${declared.map(({ text }) => text).join(", ")})`;
  const wanted = declared.filter(({ taken }) => !isSupplied(taken));
  const isKnown = (name: string | null): boolean => scope.tensors.has(name ?? "") || scope.values.has(name ?? "");
  const stranger = written ? undefined : wanted.find(({ name }) => !isKnown(name));
  if (stranger) {
    const advice = `Write the arguments in parentheses after ${entry}. ${offer(scope)}`;
    throw invalidArm(arm, `nothing is named as \`${stranger.text}\` of ${declaration} is. ${advice}`);
  }
  const all = written ?? wanted.map(({ name }) => String(name));
  const isPlaceholder = (text: string, at: number): boolean =>
    all.length === declared.length && isSupplied(declared[at]?.taken as ParameterKind) && !isKnown(text);
  const texts = all.filter((text, at) => !isPlaceholder(text, at));
  if (texts.length !== wanted.length) {
    throw invalidArm(
      arm,
      `${declaration} takes ${wanted.length} arguments, and is given ${texts.length}: ${texts.join(", ")}`,
    );
  }
  return declared.map((parameter) => {
    const { taken, text: declaredText } = parameter;
    const text = texts[wanted.indexOf(parameter)] ?? "";
    if (taken.kind !== "unknown") return { text, taken, label: `the parameter \`${declaredText}\`` };
    const advice = "Lanegate passes pointers and numbers, so add a function that takes those and calls this one";
    throw invalidArm(
      arm,
      `the parameter \`${declaredText}\` of ${entry} is of a type that cannot be passed. ${advice}`,
    );
  });
}

function offer({ tensors, values }: Scope): string {
  const numbers = values.size > 0 ? `, and the numbers ${[...values.keys()].join(", ")}` : "";
  return `There are the tensors ${[...tensors.keys()].join(", ")}${numbers}`;
}

/** Finds and reads the workloads of a definition. */
import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { checkValue, faultText, messageOf, parseJson } from "@lanegate/core";
import { readText } from "@lanegate/host";
import { KernelError } from "../errors.js";
import { type Definition, type FormatWorkload, toleranceSchema, traceLineSchema, workloadSchema } from "./schemas.js";

function refusal(message: string): KernelError {
  return new KernelError("input", "invalid_workload", message);
}

/** Where each data set keeps them. */
export function workloadsBeside(definition: string): string | undefined {
  const lines = definition.replace(/\.json$/i, ".jsonl");
  const places = [lines.replace(/(.*[/\\])definitions(?=[/\\])/, "$1workloads"), lines];
  return [...places, join(dirname(definition), "workload.jsonl")].find((path) => existsSync(path));
}

/** Null for the line of another definition. */
function workloadOf(line: string, definition: Definition): FormatWorkload | null {
  const value = parseJson(line);
  const isTrace = typeof value === "object" && value !== null && "workload" in value;
  const checked = isTrace ? checkValue(traceLineSchema, value) : checkValue(workloadSchema, value);
  if (checked.faults !== undefined) throw refusal(checked.faults.map(faultText).join("; "));
  if ("workload" in checked.value && checked.value.definition !== definition.name) return null;
  const workload =
    "workload" in checked.value
      ? { ...checked.value.workload, tolerance: null }
      : { ...checked.value, tolerance: checked.value.tolerance ?? toleranceSchema.parse({}) };
  const stranger = Object.keys(workload.inputs).find((name) => !Object.hasOwn(definition.inputs, name));
  if (stranger !== undefined) throw refusal(`${definition.name} has no input \`${stranger}\``);
  const [open] = Object.entries(definition.axes).filter(
    ([name, { type }]) => type === "var" && !(name in workload.axes),
  );
  if (open !== undefined) throw refusal(`it gives no value for the axis \`${open[0]}\``);
  return workload;
}

/** A file of traces names a workload once for each solution, and it is taken once. */
export async function readWorkloads(path: string, definition: Definition): Promise<FormatWorkload[]> {
  const found = new Map<string, FormatWorkload>();
  for (const [at, line] of (await readText(path)).split(/\r\n|\r|\n/).entries()) {
    try {
      const workload = line.trim() === "" ? null : workloadOf(line, definition);
      if (workload !== null) found.set(JSON.stringify(workload), workload);
    } catch (error) {
      throw refusal(`${path}:${at + 1}: ${messageOf(error).replace(/^JSON:1: /, "")}`);
    }
  }
  if (found.size === 0) throw refusal(`${path} holds no workload of ${definition.name}`);
  return [...found.values()];
}

/** Such a path starts from the data set's root, which is one of the folders above the workloads. */
export function tensorFileOf(path: string, workloads: string): string {
  for (let dir = dirname(workloads); ; dir = dirname(dir)) {
    if (existsSync(resolve(dir, path))) return resolve(dir, path);
    if (dir === dirname(dir)) break;
  }
  const advice = "fetch the data set's tensor files too, or keep only the workloads whose files you have";
  throw refusal(`${basename(workloads)} needs the tensor file ${path}, which no folder above it holds: ${advice}`);
}

import type { ArmRole, KernelLook, KernelTrial } from "@lanegate/schema";
import type { Sighting } from "../arms/session.js";
import type { Lane } from "../lane/lane.js";
import { dataOf, withRole } from "../workload/tensors.js";
import type { Workload } from "../workload/workload.js";
import { type Case, combine, hashOutputs } from "./cases.js";
import { differingIndices, patternsOf, ulpDistance } from "./values.js";

export type Sightings = Readonly<Record<ArmRole, readonly Sighting[]>>;

/** Reduces what was seen to the digests that are stored and judged. */
export function trialOf(
  { workload, plan }: Lane,
  cases: readonly Case[],
  seen: Sightings,
  inspected: readonly number[],
): KernelTrial {
  const sent = inspected.flatMap((set) => cases[set]?.inputSha256s ?? []);
  const oracles = cases.flatMap((each) => each.oracleSha256 ?? []);
  // Nearly always the four looks hold the same bits.
  const valuesOfBits = new Map<string, string>();
  const lookOf = ({ elapsedMs, outputs, inspection }: Sighting): KernelLook => {
    const hash = (nan: "bits" | "class"): string => combine(outputs.map((each) => hashOutputs(workload, each, nan)));
    const bits = hash("bits");
    const values = valuesOfBits.get(bits) ?? hash("class");
    valuesOfBits.set(bits, values);
    const changed = inspection?.inputs.filter(({ sha256 }, at) => sha256 !== sent[at]);
    return {
      elapsed_ms: elapsedMs,
      bits_sha256: bits,
      values_sha256: values,
      inputs_sha256: inspection ? combine(inspection.inputs.map(({ sha256 }) => sha256)) : null,
      changed_inputs: [...new Set(changed?.map(({ name }) => name))],
      damaged_guards: inspection?.damagedGuards ?? [],
    };
  };
  const [control] = seen.control;
  const distances =
    control && plan.exactness.ulp_tolerance !== null && seen.candidate.map((each) => maxUlp(workload, control, each));
  return {
    inputs_sha256: combine(sent),
    oracle_sha256: oracles.length > 0 ? combine(oracles) : null,
    max_ulp: distances ? Math.max(...distances) : null,
    control: seen.control.map(lookOf),
    candidate: seen.candidate.map(lookOf),
  };
}

function maxUlp({ tensors }: Workload, control: Sighting, candidate: Sighting): number {
  let greatest = 0;
  for (const [set, outputs] of control.outputs.entries()) {
    for (const spec of withRole(tensors, "output")) {
      const right = patternsOf(spec.dtype, dataOf(outputs, spec), "class");
      const found = patternsOf(spec.dtype, dataOf(candidate.outputs[set] ?? {}, spec), "class");
      for (const at of differingIndices(right, found))
        greatest = Math.max(greatest, ulpDistance(spec.dtype, right[at], found[at]));
    }
  }
  return greatest;
}

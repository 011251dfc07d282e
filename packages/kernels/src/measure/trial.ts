import type { ArmRole, KernelLook, KernelTrial } from "@lanegate/schema";
import type { Sighting } from "../arms/session.js";
import type { Comparison, Sample } from "../workload/examiner.js";
import { combine } from "./digests.js";

export type Sightings = Readonly<Record<ArmRole, readonly Sighting[]>>;

/** Reduces what was seen to the digests and figures that are stored and judged. */
export function trialOf(
  { digests, ...figures }: Comparison,
  samples: readonly Sample[],
  seen: Sightings,
  inspected: readonly number[],
): KernelTrial {
  const sent = inspected.flatMap((set) => samples[set]?.inputSha256s ?? []);
  const oracles = samples.flatMap((each) => each.oracleSha256 ?? []);
  const looksOf = (role: ArmRole): KernelLook[] =>
    digests[role].map((outputs, look) => {
      const { elapsedMs, inspection } = seen[role][look] as Sighting;
      const changed = inspection?.inputs.filter(({ sha256 }, at) => sha256 !== sent[at]);
      return {
        elapsed_ms: elapsedMs,
        ...outputs,
        inputs_sha256: inspection ? combine(inspection.inputs.map(({ sha256 }) => sha256)) : null,
        changed_inputs: [...new Set(changed?.map(({ name }) => name))],
        damaged_guards: inspection?.damagedGuards ?? [],
      };
    });
  return {
    inputs_sha256: combine(sent),
    oracle_sha256: oracles.length > 0 ? combine(oracles) : null,
    ...figures,
    control: looksOf("control"),
    candidate: looksOf("candidate"),
  };
}

/** Inputs and outputs pass through this process, which hashes and compares them. */
import { sha256 } from "@lanegate/host";
import type { KernelMismatch, KernelPlan } from "@lanegate/schema";
import { combine } from "../../measure/digests.js";
import { ROLES } from "../../roles.js";
import type { Comparison, Draw, Examiner, InHand, Sample } from "../examiner.js";
import type { Tensors } from "../tensors.js";
import { dataOf, withRole } from "../tensors.js";
import type { Workload } from "../workload.js";
import type { HostInputs, HostSample } from "./inputs.js";
import { noteMismatch } from "./mismatch.js";
import { differingIndices, patternsOf, ulpDistance } from "./values.js";

type Exactness = KernelPlan["exactness"];

export function hostWorkload(source: HostInputs): Workload {
  // Every card and every variant meets the same samples. An epoch's inputs are too large to keep, and quick to read again.
  const epochs: Sample[] = [];
  const timings: HostSample[] = [];
  const sample = async ({ kind, number }: Draw, { reference }: Exactness): Promise<HostSample> => {
    const of = (inputs: Tensors): HostSample => ({ inputs, ...digestsOf(source, inputs, reference === "oracle") });
    if (kind === "fresh" || kind === "reweighted") return of(source.freshInputs(number, kind === "reweighted"));
    if (kind === "timing") {
      timings[number] ??= of(source.timingInputs(number));
      return timings[number];
    }
    const inputs = kind === "epoch" ? await source.inputs(number) : source.throwawayInputs();
    if (kind === "throwaway") return { inputs, ...digestsOf(source, inputs, false) };
    epochs[number] ??= digestsOf(source, inputs, reference === "oracle");
    return { inputs, ...epochs[number] };
  };
  return {
    ...source,
    hasOracle: source.expected !== undefined,
    async examiner({ plan: { exactness } }): Promise<Examiner<HostSample, Tensors[]>> {
      const mismatches: KernelMismatch[] = [];
      return {
        sample: (draw) => sample(draw, exactness),
        courier: async (_role, _worker, buffers) => ({
          folds: false,
          writing: async (samples, only) =>
            buffers.writing(
              samples.map(({ inputs }) => inputs),
              only,
              source.weights,
            ),
          reading: () => [buffers.reading(), (payload) => buffers.outputsIn(payload)],
        }),
        compare: async (inHand) => compare(source, exactness, inHand),
        explain(trial, inHand) {
          for (const role of ROLES) noteMismatch(mismatches, role, { ...inHand, trial }, { source, exactness });
        },
        remarks: () => ({ mismatches }),
      };
    },
  };
}

function digestsOf(source: HostInputs, inputs: Tensors, withOracle: boolean): Sample {
  const expected = withOracle ? source.expected?.(inputs) : undefined;
  return {
    inputSha256s: withRole(source.tensors, "input").map((spec) => sha256(dataOf(inputs, spec))),
    oracleSha256: expected ? hashOutputs(source, expected, "class") : null,
  };
}

/** Of one call's outputs. */
function hashOutputs({ tensors }: HostInputs, outputs: Tensors, nan: "bits" | "class"): string {
  return combine(withRole(tensors, "output").map((spec) => sha256(patternsOf(spec.dtype, dataOf(outputs, spec), nan))));
}

function compare(source: HostInputs, exactness: Exactness, { outputs }: InHand<HostSample, Tensors[]>): Comparison {
  // Nearly always the four looks hold the same bits.
  const valuesOfBits = new Map<string, string>();
  const digestsOfLook = (sets: readonly Tensors[]) => {
    const hash = (nan: "bits" | "class"): string => combine(sets.map((each) => hashOutputs(source, each, nan)));
    const bits = hash("bits");
    const values = valuesOfBits.get(bits) ?? hash("class");
    valuesOfBits.set(bits, values);
    return { bits_sha256: bits, values_sha256: values };
  };
  const [control] = outputs.control;
  const distances =
    control && exactness.ulp_tolerance !== null && outputs.candidate.map((each) => maxUlp(source, control, each));
  return {
    max_ulp: distances ? Math.max(...distances) : null,
    digests: { control: outputs.control.map(digestsOfLook), candidate: outputs.candidate.map(digestsOfLook) },
  };
}

function maxUlp({ tensors }: HostInputs, control: readonly Tensors[], candidate: readonly Tensors[]): number {
  let greatest = 0;
  for (const [set, outputs] of control.entries()) {
    for (const spec of withRole(tensors, "output")) {
      const right = patternsOf(spec.dtype, dataOf(outputs, spec), "class");
      const found = patternsOf(spec.dtype, dataOf(candidate[set] ?? {}, spec), "class");
      for (const at of differingIndices(right, found))
        greatest = Math.max(greatest, ulpDistance(spec.dtype, right[at], found[at]));
    }
  }
  return greatest;
}

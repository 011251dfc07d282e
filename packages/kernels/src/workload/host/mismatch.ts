import { sum } from "@lanegate/core/stats";
import type { ArmRole, KernelMismatch, KernelPlan, KernelTrial, TensorSpec } from "@lanegate/schema";
import { POISON_BYTES } from "../../arms/buffers.js";
import { discrepancyOf, repeats } from "../../judge/compare.js";
import type { InHand } from "../examiner.js";
import { product } from "../product.js";
import type { Tensors } from "../tensors.js";
import { dataOf, ELEMENT_BYTES, withRole } from "../tensors.js";
import type { HostInputs, HostSample } from "./inputs.js";
import { differingIndices, hexOf, patternsOf, ulpDistance } from "./values.js";

interface TrialInHand extends InHand<HostSample, Tensors[]> {
  readonly trial: KernelTrial;
}

interface Terms {
  readonly source: HostInputs;
  readonly exactness: KernelPlan["exactness"];
}

interface Difference {
  readonly spec: TensorSpec;
  readonly inputs: Tensors;
  readonly expected: Tensors;
  readonly actual: Tensors;
  readonly indices: readonly number[];
}

/** Explains an arm's first wrong output while its bytes are at hand, and counts the later ones into that entry. */
export function noteMismatch(found: KernelMismatch[], arm: ArmRole, inHand: TrialInHand, terms: Terms): void {
  const { phase, number, trial } = inHand;
  const unrepeated = repeats(trial[arm]) ? null : ({ against: "repeat", look: 1 } as const);
  const { against, look } = discrepancyOf(trial, arm, terms.exactness) ?? unrepeated ?? {};
  if (against === undefined || look === undefined) return;
  const { nan: betweenArms, ulp_tolerance } = terms.exactness;
  const nan = { oracle: "class", control: ulp_tolerance === null ? betweenArms : "class", repeat: "bits" } as const;
  const differences = differencesOf(inHand, { arm, against, look, nan: nan[against] }, terms);
  const count = sum(differences.map(({ indices }) => indices.length));
  const earlier = found.find((each) => each.arm === arm && each.against === against);
  if (earlier !== undefined) earlier.differing_values_in_all += count;
  const [first] = differences;
  if (earlier !== undefined || first === undefined) return;
  const epoch = phase === "timing" ? undefined : number;
  const diagnosis = terms.source.explain?.({ ...first, nan: nan[against], epoch }) ?? null;
  found.push({
    arm,
    against,
    phase,
    trial: number,
    ...describe(first, look),
    differing_values_in_all: count,
    diagnosis,
  });
}

function differencesOf(
  { samples, outputs }: TrialInHand,
  { arm, against, look, nan }: Pick<KernelMismatch, "arm" | "against"> & { look: number; nan: "bits" | "class" },
  { source, exactness }: Terms,
): Difference[] {
  const tolerance = against === "control" ? exactness.ulp_tolerance : null;
  const differences = samples.flatMap(({ inputs }, set) => {
    const actual = outputs[arm][look]?.[set] ?? {};
    const other = outputs[against === "control" ? "control" : arm][0]?.[set];
    const expected = (against === "oracle" ? source.expected?.(inputs) : other) ?? {};
    return withRole(source.tensors, "output").map((spec) => {
      const right = patternsOf(spec.dtype, dataOf(expected, spec), nan);
      const wrong = patternsOf(spec.dtype, dataOf(actual, spec), nan);
      const isTooFar = (at: number): boolean =>
        tolerance === null || ulpDistance(spec.dtype, right[at], wrong[at]) > tolerance;
      return { spec, inputs, expected, actual, indices: differingIndices(right, wrong).filter(isTooFar) };
    });
  });
  return differences.filter(({ indices }) => indices.length > 0);
}

type Described = Omit<KernelMismatch, "arm" | "against" | "phase" | "trial" | "differing_values_in_all" | "diagnosis">;

function describe({ spec, expected, actual, indices }: Difference, look: number): Described {
  const { dtype, shape, name } = spec;
  const read = (tensors: Tensors, nan: "bits" | "class") => patternsOf(dtype, dataOf(tensors, spec), nan);
  const [first = 0] = indices;
  const wrong = read(actual, "bits");
  const [poison] = patternsOf(dtype, Buffer.alloc(ELEMENT_BYTES[dtype], POISON_BYTES[look]), "bits");
  const strideOf = (axis: number): number => product(shape.slice(axis + 1));
  return {
    tensor: name,
    index: shape.map((extent, axis) => Math.floor(first / strideOf(axis)) % extent),
    expected_bits: hexOf(dtype, read(expected, "bits")[first]),
    actual_bits: hexOf(dtype, wrong[first]),
    differing_values: indices.length,
    unwritten_values: indices.filter((at) => wrong[at] === poison).length,
    nan_bits_only: differingIndices(read(expected, "class"), read(actual, "class")).length === 0,
  };
}

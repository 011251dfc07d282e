import { totalmem } from "node:os";
import { didYouMean } from "@lanegate/core";
import type { TensorSpec } from "@lanegate/schema";
import type { LaneContext } from "../../arms/backend.js";
import { KernelError } from "../../errors.js";
import type { HostInputs } from "../../workload/host/inputs.js";
import type { Tensors } from "../../workload/tensors.js";
import { bytesOf, IN_PLACE } from "../../workload/tensors.js";
import { type Declared, type Input, openInputs } from "./inputs.js";
import { isFloat } from "./seeded.js";

const DEFAULT_EPOCHS = 72;

function invalid(message: string): KernelError {
  return new KernelError("input", "invalid_workload", message);
}

/** An input that is overwritten gets an output named `x after`, which the worker fills from `x` before each call. */
function outputsOf(declared: Declared, inputs: readonly TensorSpec[]): TensorSpec[] {
  const names = inputs.map(({ name }) => name);
  const inPlace = names.filter((name) => declared.inputs[name]?.in_place);
  const outputs = Object.entries({
    ...(declared.outputs ?? (inPlace.length === 0 && { out: { like: names[0] as string } })),
    ...Object.fromEntries(inPlace.map((name) => [name + IN_PLACE, { like: name }])),
  });
  if (outputs.length === 0) throw invalid("`tensors` has no output and no in_place input to compare");
  return outputs.map(([name, output]) => {
    if (names.includes(name))
      throw invalid(`\`${name}\` is both an input and an output: mark the input \`in_place: true\``);
    if (!("like" in output)) return { name, ...output, role: "output" };
    const model = inputs.find((input) => input.name === output.like);
    if (model !== undefined) return { name, dtype: model.dtype, shape: model.shape, role: "output" };
    throw invalid(
      `the output \`${name}\` is like \`${output.like}\`, which is no input${didYouMean(output.like, names)}`,
    );
  });
}

function requireRoom(tensors: readonly TensorSpec[]): void {
  const large = tensors.find((tensor) => bytesOf(tensor) >= Math.min(2 ** 31, totalmem() / 4));
  if (large === undefined) return;
  const gib = (bytesOf(large) / 2 ** 30).toFixed(1);
  throw invalid(`\`${large.name}\` takes ${gib} GiB: a tensor must be under 2 GiB, and under a quarter of the memory`);
}

/** An operation other than the gather, as the section's `tensors` declare it. */
export async function openTensorInputs({ section, baseDir }: LaneContext): Promise<HostInputs> {
  const declared = section.tensors as Declared;
  const inputs = await openInputs(declared, baseDir);
  const specs = inputs.map(({ spec }) => spec);
  const tensors = [...outputsOf(declared, specs), ...specs];
  requireRoom(tensors);
  if (specs.every(({ constant }) => constant))
    throw invalid("every input is constant, so one answer would do for every call");
  const steady = inputs.filter(({ isSteady }) => isSteady).map(({ spec }) => spec);
  const epochs = declared.epochs ?? Math.max(DEFAULT_EPOCHS, ...inputs.map(({ files }) => files));
  const postTimingEpochs = Math.ceil(epochs / 9);
  const tensorsOf = (pick: (input: Input) => Uint8Array): Tensors =>
    Object.fromEntries(inputs.map((input) => [input.spec.name, pick(input)]));
  return {
    identity: { epochs, ...Object.fromEntries(inputs.map(({ spec, identity }) => [`input ${spec.name}`, identity])) },
    tensors,
    setting: { constants: specs.filter(({ constant }) => constant).map(({ name }) => name) },
    preTimingEpochs: epochs - postTimingEpochs,
    postTimingEpochs,
    ulpTolerance: declared.tolerance_ulp || null,
    inputs: async (epoch) => tensorsOf((input) => input.bytesAt(epoch)),
    timingInputs: (set) => tensorsOf((input) => input.ordinaryAt(set)),
    freshInputs: (seed, reweighted) =>
      tensorsOf((input) => (input.isSteady && !reweighted ? input.bytesAt(0) : input.freshAt(seed))),
    // Other integers might be no valid indices or offsets.
    weights: steady.filter(({ dtype }) => isFloat(dtype)).map(({ name }) => name),
    fixed: steady.filter(({ dtype }) => !isFloat(dtype)).map(({ name }) => name),
    throwawayInputs: () => tensorsOf((input) => input.ordinaryAt(epochs)),
  };
}

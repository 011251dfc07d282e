import { totalmem } from "node:os";
import { didYouMean, type JsonValue } from "@lanegate/core";
import { sha256 } from "@lanegate/host";
import type { KernelSection, TensorSpec } from "@lanegate/schema";
import type { LaneContext } from "../../arms/backend.js";
import { KernelError } from "../../errors.js";
import type { HostInputs, Tensors } from "../../workload/host/inputs.js";
import { bytesOf, IN_PLACE } from "../../workload/tensors.js";
import { readCaptures, rotated } from "./captured.js";
import type { StoredTensor } from "./safetensors.js";
import { isFloat, seededTensor } from "./seeded.js";

type Declared = NonNullable<KernelSection["tensors"]>;

interface Input {
  readonly spec: TensorSpec;
  readonly identity: JsonValue;
  /** How many files it comes from; 0 if it is generated. */
  readonly files: number;
  bytesAt(epoch: number): Uint8Array;
  /** Without edge values, which slow some processors a hundredfold. */
  ordinaryAt(set: number): Uint8Array;
}

const DEFAULT_EPOCHS = 72;
/** Raise it when the same seed gives other bytes. */
const GENERATOR = "edge-heavy-v1";

function invalid(message: string): KernelError {
  return new KernelError("input", "invalid_workload", message);
}

async function openInputs({ inputs, seed = 0 }: Declared, baseDir: string): Promise<Input[]> {
  const allCaptured = Object.values(inputs).every((input) => "file" in input);
  const opened: Input[] = [];
  for (const [name, input] of Object.entries(inputs)) {
    if ("file" in input) {
      const captures = await readCaptures(name, input, baseDir);
      const { dtype, shape } = captures[0] as StoredTensor;
      const bytesAt = (epoch: number): Uint8Array => {
        const capture = captures[epoch % captures.length] as StoredTensor;
        // Inputs that never changed would let an arm pass by remembering its last answer.
        return allCaptured && isFloat(dtype) ? rotated(capture, Math.floor(epoch / captures.length)) : capture.bytes;
      };
      const identity = sha256(captures.map(({ bytes }) => sha256(bytes)).join());
      opened.push({
        spec: { name, dtype, shape: [...shape], role: "input" },
        identity,
        files: captures.length,
        bytesAt,
        ordinaryAt: bytesAt,
      });
    } else {
      const { dtype, shape, range = null, finite = false } = input;
      const bytesAt = seededTensor(name, input, seed, opened.filter(({ files }) => files === 0).length);
      const identity = { generator: GENERATOR, seed, range, finite };
      let ordinary: Uint8Array | undefined;
      const ordinaryAt = (set: number): Uint8Array => {
        ordinary ??= bytesAt(0);
        return rotated({ dtype, shape, bytes: ordinary }, set);
      };
      opened.push({ spec: { name, dtype, shape, role: "input" }, identity, files: 0, bytesAt, ordinaryAt });
    }
  }
  return opened;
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
    if (model !== undefined) return { ...model, name, role: "output" };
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
  const epochs = declared.epochs ?? Math.max(DEFAULT_EPOCHS, ...inputs.map(({ files }) => files));
  const postTimingEpochs = Math.ceil(epochs / 9);
  const tensorsOf = (pick: (input: Input) => Uint8Array): Tensors =>
    Object.fromEntries(inputs.map((input) => [input.spec.name, pick(input)]));
  return {
    identity: { epochs, ...Object.fromEntries(inputs.map(({ spec, identity }) => [`input ${spec.name}`, identity])) },
    tensors,
    setting: {},
    preTimingEpochs: epochs - postTimingEpochs,
    postTimingEpochs,
    ulpTolerance: declared.tolerance_ulp || null,
    inputs: async (epoch) => tensorsOf((input) => input.bytesAt(epoch)),
    timingInputs: (set) => tensorsOf((input) => input.ordinaryAt(set)),
    throwawayInputs: () => tensorsOf((input) => input.ordinaryAt(epochs)),
  };
}

import { type Corpus, diagnoseMismatch, type FinalizeInputs, oracle, realisticInputs } from "@lanegate/fixtures";
import type { GatherOperation, RouteMaps, TensorSpec } from "@lanegate/schema";
import { permutation, redrawn, rescaled } from "./host/fresh.js";
import type { HostInputs } from "./host/inputs.js";
import type { Tensors } from "./tensors.js";
import { dataOf, withRole } from "./tensors.js";

/** The MoE gather on a corpus, with the host oracle as the reference. */
export function gatherInputs(
  gather: GatherOperation,
  corpus: Corpus,
  routeMaps: RouteMaps,
): Omit<HostInputs, "setting"> {
  const { op } = gather;
  let realistic: FinalizeInputs | undefined;
  const inputsOf = (tensors: Tensors): FinalizeInputs => ({
    ...gather,
    rows: new Uint16Array(bufferOf(tensors.rows)),
    weights: new Float32Array(bufferOf(tensors.weights)),
    routeMap: new Int32Array(bufferOf(tensors.route_map)),
    shared: new Uint16Array(bufferOf(tensors.shared)),
  });
  // The corpus is no guide to speed: it skips slots, and its subnormals slow some processors a hundredfold.
  const usual = (): FinalizeInputs => {
    realistic ??= realisticInputs({ ...gather, seed: corpus.spec.seed });
    return realistic;
  };
  const mapFor = (key: string): Int32Array =>
    routeMaps === "canonical" ? usual().routeMap : permutation(gather.tokens * gather.topk, key);
  const freshInputs = (seed: number): Tensors => {
    const given = tensorsOf({ ...usual(), routeMap: mapFor(`fresh ${seed}`) });
    const drawn = withRole(gatherTensors(gather), "input")
      .filter(({ name }) => name !== "route_map")
      .map((spec) => [spec.name, rescaledDraw(spec, dataOf(given, spec), `${seed} ${spec.name}`)]);
    return { ...given, ...Object.fromEntries(drawn) };
  };
  const timingInputs = (set: number): Tensors => {
    const { rows, weights, shared } = usual();
    const turned = {
      rows: rotate(rows, set),
      weights: rotate(weights, set * gather.topk),
      shared: rotate(shared, set),
    };
    return tensorsOf({ ...usual(), ...turned, routeMap: mapFor(`timing ${set}`) });
  };
  return {
    identity: { spec: corpus.spec, manifest_sha256: corpus.manifestSha256, analysis_sha256: corpus.analysisSha256 },
    tensors: gatherTensors(gather),
    preTimingEpochs: corpus.preTimingEpochs,
    postTimingEpochs: corpus.postTimingEpochs,
    ulpTolerance: null,
    inputs: async (epoch) => tensorsOf(corpus.readEpoch(epoch, { routeMaps })),
    timingInputs,
    freshInputs,
    throwawayInputs: () => tensorsOf(realisticInputs({ ...gather, seed: corpus.spec.seed + 1 })),
    expected: (inputs) => ({ out: bytesIn(oracle(op, inputsOf(inputs))) }),
    explain({ inputs, expected, actual, nan, epoch }) {
      const [right, wrong] = [new Uint16Array(bufferOf(expected.out)), new Uint16Array(bufferOf(actual.out))];
      return diagnoseMismatch({ op, inputs: inputsOf(inputs), expected: right, actual: wrong, nan, epoch });
    },
  };
}

export function gatherTensors({ op, dtype: rowType, tokens, topk, hidden }: GatherOperation): TensorSpec[] {
  const dtype = rowType === "bf16" ? "bfloat16" : "float16";
  const shared: TensorSpec = { name: "shared", dtype, shape: [tokens, hidden], role: "input" };
  return [
    { name: "out", dtype, shape: [tokens, hidden], role: "output" },
    { name: "rows", dtype, shape: [tokens * topk, hidden], role: "input" },
    { name: "weights", dtype: "float32", shape: [tokens, topk], role: "input" },
    { name: "route_map", dtype: "int32", shape: [tokens, topk], role: "input" },
    ...(op === "gather" ? [] : [shared]),
  ];
}

/** The weights are too few for a draw from them to be new. */
function rescaledDraw({ name, dtype }: TensorSpec, bytes: Uint8Array, key: string): Uint8Array {
  return (name === "weights" ? rescaled : redrawn)(dtype, bytes, key);
}

function tensorsOf({ rows, weights, routeMap, shared }: FinalizeInputs): Tensors {
  return { rows: bytesIn(rows), weights: bytesIn(weights), route_map: bytesIn(routeMap), shared: bytesIn(shared) };
}

function bytesIn({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array {
  return new Uint8Array(buffer, byteOffset, byteLength);
}

function bufferOf(bytes: Uint8Array = new Uint8Array(0)): ArrayBufferLike {
  return bytes.length === bytes.buffer.byteLength ? bytes.buffer : new Uint8Array(bytes).buffer;
}

/** The same values, each `by` places earlier: new inputs at the cost of a copy. */
function rotate<Values extends Uint16Array | Float32Array>(values: Values, by: number): Values {
  const start = by % values.length;
  const turned = values.slice().copyWithin(0, start) as Values;
  turned.set(values.subarray(0, start), values.length - start);
  return turned;
}

// One tester drives every built-in kernel against the oracle. It needs no test runner, so a GPU host can use it too.
import * as host from "@lanegate/fixtures";
import { BUILTIN_KERNELS, type BuiltinOp, type GatherShape, type NativeBackend, type RowType } from "@lanegate/native";
import { gather, gatherFinalize, scaleAdd } from "../operations.js";
import type { BindingOptions } from "../types.js";

type Variant = Pick<BindingOptions, "kernel" | "parameters" | "threads">;

/** Widths that fit every vector, some, and none; more slots than a kernel takes at once; the smallest shape. */
export const AWKWARD_SHAPES: readonly GatherShape[] = [
  { tokens: 3, topk: 18, hidden: 2600 },
  { tokens: 5, topk: 3, hidden: 1031 },
  { tokens: 2, topk: 4, hidden: 70 },
  { tokens: 1, topk: 1, hidden: 1 },
];

export const EVERY_KERNEL: readonly Variant[] = BUILTIN_KERNELS.map(({ name }) => ({ kernel: name }));

/** Each value of each parameter of the tuned kernels, the others left at their defaults. */
export function everyParameter(backend: NativeBackend): Variant[] {
  return BUILTIN_KERNELS.flatMap(({ name: kernel, parameters }) =>
    Object.entries(parameters[backend]).flatMap(([name, values]) =>
      values.map((value) => ({
        kernel,
        parameters: { ...(name === "guess_canonical" && { dependent: 0 }), [name]: value },
      })),
    ),
  );
}

/** Realistic values, with any bit pattern strewn among them, and a map that skips and repeats rows. */
export function roughInputs(shape: GatherShape, dtype: RowType): host.FinalizeInputs {
  const inputs = host.realisticInputs({ ...shape, dtype, scale: 1.7 });
  let state = 1;
  const next = (): number => {
    state = (state * 48271) % (2 ** 31 - 1);
    return state;
  };
  for (const values of [inputs.rows, inputs.shared]) {
    for (let at = 0; at < values.length; at += 1 + (next() % 16)) values[at] = next();
  }
  const routeMap = inputs.routeMap.map(() => (next() % 5 === 0 ? -1 : next() % inputs.routeMap.length));
  const weights = inputs.weights.map((weight, slot) => (routeMap[slot] === -1 ? Number.POSITIVE_INFINITY : weight));
  return { ...inputs, routeMap, weights };
}

/** Says which variants differ from the oracle, or from each other in a NaN's bits, under either arithmetic. */
export function faultsOn(inputs: host.FinalizeInputs, backend: NativeBackend, variants: readonly Variant[]): string[] {
  return (["unfused", "fused"] as const).flatMap((arithmetic) =>
    faultsUnder({ ...inputs, arithmetic }, backend, variants),
  );
}

function faultsUnder(inputs: host.FinalizeInputs, backend: NativeBackend, variants: readonly Variant[]): string[] {
  const routed = host.gather(inputs);
  const finalized = host.scaleAdd({ ...inputs, routed });
  const canonical = host.withCanonicalMap(inputs);
  const firstOutputs = new Map<Uint16Array, Uint16Array>();

  return variants.flatMap((variant) => {
    const builtin = BUILTIN_KERNELS.find(({ name }) => name === variant.kernel);
    if (!builtin) throw new Error(`No kernel ${variant.kernel}`);
    const given = builtin.canonicalOnly ? canonical : inputs;
    const options = { ...variant, backend, out: new Uint16Array(routed.length).fill(0xa5a5) };
    const run: Record<BuiltinOp, () => Uint16Array> = {
      gather: () => gather(given, options),
      "gather-finalize": () => gatherFinalize(given, options),
      "scale-add": () => scaleAdd({ ...given, routed }, options),
    };
    const actual = run[builtin.op]();
    const expected = builtin.op === "gather" ? routed : finalized;
    const first = firstOutputs.get(expected) ?? actual;
    firstOutputs.set(expected, first);
    const wrong = host.differingOutputs(expected, actual, { dtype: inputs.dtype }).length;
    const unlike = host.differingOutputs(first, actual, { dtype: inputs.dtype, nan: "bits" }).length;
    const where = `${JSON.stringify(variant)} on ${inputs.arithmetic} ${inputs.dtype} ${inputs.tokens}x${inputs.topk}x${inputs.hidden}`;
    return wrong + unlike > 0 ? [`${where}: ${wrong} differ from the oracle, ${unlike} from the first kernel`] : [];
  });
}

export async function faultsOnCorpus(
  dir: string,
  backend: NativeBackend,
  variants: readonly Variant[],
): Promise<string[]> {
  const corpus = await host.openCorpus(dir);
  const epochs = Array.from({ length: corpus.preTimingEpochs + corpus.postTimingEpochs }, (_, epoch) => epoch);
  return epochs.flatMap((epoch) =>
    faultsOn(corpus.readEpoch(epoch), backend, variants).map((fault) => `epoch ${epoch}: ${fault}`),
  );
}

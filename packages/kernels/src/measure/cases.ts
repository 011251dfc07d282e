import { sha256 } from "@lanegate/host";
import type { Lane } from "../lane/lane.js";
import { dataOf, withRole } from "../workload/tensors.js";
import type { Tensors, Workload } from "../workload/workload.js";
import { patternsOf } from "./values.js";

interface Digests {
  /** Of each input, in the workload's order. */
  readonly inputSha256s: readonly string[];
  readonly oracleSha256: string | null;
}

/** The inputs of one call, with what must come of them. */
export interface Case extends Digests {
  readonly inputs: Tensors;
}

// Every card and every variant meets the same cases. An epoch's inputs are too large to keep, and quick to read again.
const epochDigests = new WeakMap<Workload, Digests[]>();
const timingPools = new WeakMap<Workload, Case[]>();

export async function epochCase(lane: Lane, epoch: number): Promise<Case> {
  const inputs = await lane.workload.inputs(epoch);
  const known = epochDigests.get(lane.workload) ?? [];
  known[epoch] ??= digestsOf(lane, inputs);
  epochDigests.set(lane.workload, known);
  return { inputs, ...known[epoch] };
}

/** One for each set of buffers. From one block to the next, every set gets other inputs. */
export async function blockCases(lane: Lane, block: number): Promise<Case[]> {
  const { workload, plan } = lane;
  const pool = timingPools.get(workload) ?? [];
  const size = plan.timing.input_sets + 1;
  while (pool.length < size) {
    const inputs = workload.timingInputs(pool.length);
    pool.push({ inputs, ...digestsOf(lane, inputs) });
  }
  timingPools.set(workload, pool);
  return Array.from({ length: plan.timing.input_sets }, (_, set) => pool[(block + set) % size] as Case);
}

/** Inputs that tell nothing of the result, and with which nothing is compared. */
export function throwawayCase(lane: Lane): Case {
  const inputs = lane.workload.throwawayInputs();
  return { inputs, inputSha256s: hashInputs(lane.workload, inputs), oracleSha256: null };
}

/** Of one call's outputs. */
export function hashOutputs({ tensors }: Workload, outputs: Tensors, nan: "bits" | "class"): string {
  return combine(withRole(tensors, "output").map((spec) => sha256(patternsOf(spec.dtype, dataOf(outputs, spec), nan))));
}

/** One digest for several. A single one stands for itself. */
export function combine(digests: readonly string[]): string {
  return digests.length === 1 ? (digests[0] as string) : sha256(digests.join(""));
}

function digestsOf({ workload, plan }: Lane, inputs: Tensors): Digests {
  const expected = plan.exactness.reference === "oracle" ? workload.expected?.(inputs) : undefined;
  return {
    inputSha256s: hashInputs(workload, inputs),
    oracleSha256: expected ? hashOutputs(workload, expected, "class") : null,
  };
}

function hashInputs({ tensors }: Workload, inputs: Tensors): string[] {
  return withRole(tensors, "input").map((spec) => sha256(dataOf(inputs, spec)));
}

import type { JsonValue, KernelSection, TensorSpec } from "@lanegate/schema";
import type { LaneContext } from "../arms/backend.js";

/** The bytes of tensors, by name. */
export type Tensors = Readonly<Record<string, Uint8Array>>;

/** What a workload can add to the position and bits of a wrong output. */
export interface Explanation {
  /** The names of the output's axes, such as token and column. */
  readonly axes: readonly string[];
  /** The inputs of the first wrong value, as lines for the user. */
  readonly inputs: readonly string[];
  /** The known faults that give exactly this output, each as a sentence. */
  readonly causes: readonly string[];
}

/** What both arms compute on. The gather's tensors are `out`, `rows`, `weights`, `route_map` and perhaps `shared`. */
export interface Workload {
  /** Hashes, shapes and seeds: whatever decides the inputs. The packet binds it. */
  readonly identity: Readonly<Record<string, JsonValue>>;
  /** In the order in which a call is given them. */
  readonly tensors: readonly TensorSpec[];
  /** Epochs from 0 run before timing, and supply the timed blocks. */
  readonly preTimingEpochs: number;
  /** The epochs that follow them run after timing. */
  readonly postTimingEpochs: number;
  /** How far the candidate's values may lie from the control's. With a number, the record does not say "exact". */
  readonly ulpTolerance: number | null;
  /** Every input. The caller may keep them, and never changes them. */
  inputs(epoch: number): Promise<Tensors>;
  /** The oracle's outputs. Without it the control is the reference. */
  expected?(inputs: Tensors): Tensors;
  explain?(inputs: Tensors, actual: Tensors, firstIndex: number): Explanation;
  close?(): Promise<void>;
}

/** An operation other than the gather. */
export interface WorkloadSource {
  claims(section: KernelSection): boolean;
  open(context: LaneContext): Promise<Workload>;
}

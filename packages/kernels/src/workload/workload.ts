import type { JsonValue } from "@lanegate/core";
import type { MismatchDiagnosis, TensorSpec } from "@lanegate/schema";

/** The bytes of tensors, by name. */
export type Tensors = Readonly<Record<string, Uint8Array>>;

export interface WrongOutput {
  readonly inputs: Tensors;
  readonly expected: Tensors;
  readonly actual: Tensors;
  readonly nan: "bits" | "class";
  readonly epoch?: number;
}

/** What both arms compute on. The gather's tensors are `out`, `rows`, `weights`, `route_map` and perhaps `shared`. */
export interface Workload {
  /** Hashes, shapes and seeds: whatever decides the inputs. The packet binds it. */
  readonly identity: Readonly<Record<string, JsonValue>>;
  /** In the order in which a call is given them. */
  readonly tensors: readonly TensorSpec[];
  /** Epochs from 0 run before timing. */
  readonly preTimingEpochs: number;
  /** The epochs that follow them run after timing. */
  readonly postTimingEpochs: number;
  /** How far the candidate's values may lie from the control's. With a number, the record does not say "exact". */
  readonly ulpTolerance: number | null;
  /** Every input. The caller may keep them, and never changes them. */
  inputs(epoch: number): Promise<Tensors>;
  /** The oracle's outputs. Without it the control is the reference. */
  expected?(inputs: Tensors): Tensors;
  /** Inputs as a model gives them, other ones for each `set`. */
  timingInputs(set: number): Tensors;
  /** Harmless inputs for a smoke test. */
  throwawayInputs(): Tensors;
  explain?(wrong: WrongOutput): MismatchDiagnosis | null;
}

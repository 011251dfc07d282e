import type { MismatchDiagnosis } from "@lanegate/schema";
import type { Sample } from "../examiner.js";
import type { Tensors } from "../tensors.js";
import type { Workload } from "../workload.js";

export interface HostSample extends Sample {
  readonly inputs: Tensors;
}

export interface WrongOutput {
  readonly inputs: Tensors;
  readonly expected: Tensors;
  readonly actual: Tensors;
  readonly nan: "bits" | "class";
  readonly epoch?: number;
}

/** A workload whose inputs are made in this process. */
export interface HostInputs extends Omit<Workload, "examiner" | "hasOracle"> {
  /** Every input. The caller may keep them, and never changes them. */
  inputs(epoch: number): Promise<Tensors>;
  /** The oracle's outputs. Without it the control is the reference. */
  expected?(inputs: Tensors): Tensors;
  /** Inputs as a model gives them, other ones for each `set`. */
  timingInputs(set: number): Tensors;
  /** Like those, with values that no other seed gives. Weights and constants stay, unless `reweighted` frees the weights. */
  freshInputs(seed: number, reweighted: boolean): Tensors;
  /** Harmless inputs for a smoke test. */
  throwawayInputs(): Tensors;
  explain?(wrong: WrongOutput): MismatchDiagnosis | null;
}

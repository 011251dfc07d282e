/** What puts inputs into the arms' buffers and compares their outputs: this process, or a judge on the card. */
import type { ArmRole, CardObservation, KernelLook, KernelPhase, KernelTrial } from "@lanegate/schema";
import type { Buffers } from "../arms/buffers.js";
import type { Step } from "../protocol/messages.js";
import type { WorkerProcess } from "../protocol/worker-process.js";

/**
 * Which inputs. Those of an `epoch` are made to find faults; `timing` ones are as a model gives them, and recur;
 * `fresh` ones are like those, with new values for each number; `reweighted` ones have other weights too;
 * `throwaway` ones are compared with nothing.
 */
export interface Draw {
  readonly kind: "epoch" | "timing" | "fresh" | "reweighted" | "throwaway";
  readonly number: number;
}

/** The inputs of one call. Only their examiner knows where the values are. */
export interface Sample {
  /** Of each input, in the workload's order. */
  readonly inputSha256s: readonly string[];
  readonly oracleSha256: string | null;
  /** What a message calls them, where an epoch's number would tell the user nothing. */
  readonly name?: string;
}

/** Moves tensors to and from one arm's buffers. */
export interface Courier<Held extends Sample = Sample, Outputs = unknown> {
  /** Whether digests are folded on the card. */
  readonly folds: boolean;
  /** Gives set `n` the inputs `samples[n]`. */
  writing(samples: readonly Held[], only?: readonly number[]): Promise<[Step[], Uint8Array[]]>;
  /** The steps that fetch the outputs, and how to get them from the reply. The latest two `kept` ones stay valid. */
  reading(kept: boolean): [Step[], (payload: Buffer) => Outputs];
}

/** An epoch or a timed block, with each arm's looks at its outputs. */
export interface InHand<Held extends Sample = Sample, Outputs = unknown> {
  readonly phase: KernelPhase;
  readonly number: number;
  /** For each set of buffers. */
  readonly samples: readonly Held[];
  readonly outputs: Readonly<Record<ArmRole, readonly Outputs[]>>;
}

export interface Comparison extends Pick<KernelTrial, "max_ulp" | "accuracy"> {
  readonly digests: Readonly<Record<ArmRole, readonly Pick<KernelLook, "bits_sha256" | "values_sha256">[]>>;
}

export interface Examiner<Held extends Sample = Sample, Outputs = unknown> {
  sample(draw: Draw): Promise<Held>;
  /** Gets later samples ready while the arms make their first calls, in which they may compile. */
  lookAhead?(): void;
  courier(role: ArmRole, worker: WorkerProcess, buffers: Buffers): Promise<Courier<Held, Outputs>>;
  compare(inHand: InHand<Held, Outputs>): Promise<Comparison>;
  /** Notes why a trial went wrong, while its outputs are at hand. */
  explain?(trial: KernelTrial, inHand: InHand<Held, Outputs>): void;
  /** What it has to add to the observation. */
  remarks(): Pick<CardObservation, "mismatches" | "case" | "oracle" | "format_verdict">;
}

import type { JsonValue } from "@lanegate/core";
import type { GatherOperation, TensorSpec } from "@lanegate/schema";

/** One call at one shape. */
export interface CaseSignature {
  readonly name: string;
  readonly sizes: Readonly<Record<string, JsonValue>>;
  /** The outputs first. */
  readonly tensors: readonly TensorSpec[];
  /** The sizes, and the inputs that are no tensors, as Python text. */
  readonly values: Readonly<Record<string, string>>;
  /** The names of all inputs, in order. */
  readonly order: readonly string[];
}

/** All that a backend needs to build an arm. */
export interface Signature {
  readonly cases: readonly CaseSignature[];
  /** What the built-in kernels compute, if this is it. */
  readonly gather: GatherOperation | null;
}

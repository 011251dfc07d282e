import type { NativeBackend, RowType } from "@lanegate/native";
import type { GatherArithmetic } from "@lanegate/schema";

export interface GatherArguments {
  readonly tokens: number;
  readonly topk: number;
  readonly hidden: number;
  /** `bf16` by default. */
  readonly dtype?: RowType;
  /** Whether each product is added with one rounding. `unfused` by default. */
  readonly arithmetic?: GatherArithmetic;
  /** `tokens * topk` rows of `hidden` bit patterns. */
  readonly rows: Uint16Array;
  /** One for each token and slot. */
  readonly weights: Float32Array;
  /** Each slot's row, or -1 to skip the slot. */
  readonly routeMap: Int32Array;
}

export interface ScaleAddArguments {
  /** `bf16` by default. */
  readonly dtype?: RowType;
  readonly routed: Uint16Array;
  readonly shared: Uint16Array;
  readonly scale: number;
}

export interface GatherFinalizeArguments extends GatherArguments {
  /** The shared expert's output: `tokens * hidden` bit patterns. */
  readonly shared: Uint16Array;
  readonly scale: number;
}

export interface BindingOptions {
  /** Where the result goes; a new array by default. It may not overlap an input, but `scaleAdd` may write over `routed`. */
  readonly out?: Uint16Array;
  /** `cpu` by default, which works on the arrays in place. The others copy to the device and back. */
  readonly backend?: NativeBackend;
  /** The device's index, 0 by default. */
  readonly device?: number;
  /** The most CPU threads to use. */
  readonly threads?: number;
  /** A built-in kernel of this operation: by default `tuned` or `tuned-finalize`. */
  readonly kernel?: string;
  readonly parameters?: Readonly<Record<string, number>>;
}

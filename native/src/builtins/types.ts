import type { KernelSource } from "../compile/types.js";
import type { DeviceInfo, Geometry, NativeBackend } from "../device/types.js";

/**
 * Arguments, in order:
 * - `gather`: out, rows, weights, route_map, i32 tokens, i32 topk, i32 hidden
 * - `gather-finalize`: out, rows, weights, route_map, shared, f32 scale, i32 tokens, i32 topk, i32 hidden
 * - `scale-add`: out, routed, shared, f32 scale, i32 tokens, i32 hidden. Here `out` may be `routed` itself.
 */
export type BuiltinOp = "gather" | "gather-finalize" | "scale-add";
export type BuiltinName = "control" | "sharded" | "finalize" | "scale-add" | "tuned" | "tuned-finalize";
export type RowType = "bf16" | "fp16";

export interface GatherShape {
  readonly tokens: number;
  readonly topk: number;
  readonly hidden: number;
}

/** Every built-in kernel runs on every backend, with either row type, at any shape whose counts fit 32 bits. */
export interface BuiltinKernel {
  readonly name: BuiltinName;
  readonly op: BuiltinOp;
  readonly description: string;
  /** It never reads the route map, so the caller must refuse any but 0, 1, 2, ... */
  readonly canonicalOnly: boolean;
  /** The values worth sweeping, by backend and parameter. */
  readonly parameters: Readonly<Record<NativeBackend, Readonly<Record<string, readonly number[]>>>>;
}

export interface BuiltinRequest {
  readonly device: Pick<DeviceInfo, "backend" | "architecture">;
  readonly shape: GatherShape;
  /** `bf16` by default. */
  readonly dtype?: RowType;
  /** Whether each product is added with one rounding. `unfused` by default. */
  readonly arithmetic?: "unfused" | "fused";
  /** Those left out are chosen for the shape. */
  readonly parameters?: Readonly<Record<string, number>>;
}

/** Plain JSON: how to build and launch a built-in kernel for one shape. */
export interface BuiltinPlan {
  /** `null` on the CPU, whose kernels are in the addon. */
  readonly source: KernelSource | null;
  readonly entry: string;
  readonly geometry: Geometry;
  /** Every parameter's value in effect. */
  readonly parameters: Readonly<Record<string, number>>;
  /** Of the kernel's name, source text, row type, arithmetic and parameters. */
  readonly sha256: string;
}

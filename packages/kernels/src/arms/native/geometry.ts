import type { GatherOperation, KernelArm } from "@lanegate/schema";
import { extentOf, valuesOf } from "../compiled/launch.js";

/** The incumbent's: one group of 256 items for each token. */
const DEFAULT_LAUNCH = { grid: ["tokens"], block: [256] };

/** The arm's grid and block at this shape. */
export function geometryOf(
  arm: KernelArm,
  { tokens, topk, hidden }: GatherOperation,
): Record<"grid" | "block", number[]> & { sharedBytes?: number } {
  const scope = { values: valuesOf(arm, { tokens, topk, hidden }), tensors: new Map() };
  const { grid = DEFAULT_LAUNCH.grid, block = DEFAULT_LAUNCH.block, shared_bytes } = arm.launch ?? {};
  return {
    grid: grid.map((each) => extentOf(each, scope)),
    block: block.map((each) => extentOf(each, scope)),
    ...(shared_bytes !== undefined && { sharedBytes: extentOf(shared_bytes, scope, 0) }),
  };
}

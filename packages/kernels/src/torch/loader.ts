import type { KernelArm } from "@lanegate/schema";
import type { Backend, LaneContext } from "../arms/backend.js";

/** One kind of arm in the PyTorch worker. The `kind` in its `load` names a row of `LOADERS` in `arm.py`. */
export interface ArmLoader extends Pick<Backend, "prepare">, Partial<Pick<Backend, "cards" | "identify">> {
  claims(arm: KernelArm, context: LaneContext): boolean;
  /** Where the tensors must be, unless the section says. */
  device?(arm: KernelArm, context: LaneContext): "cpu" | "cuda" | undefined;
}

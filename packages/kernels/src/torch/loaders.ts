import type { KernelArm } from "@lanegate/schema";
import type { Backend, LaneContext } from "../arms/backend.js";
import { functionLoader } from "../arms/compiled/prepare.js";
import { ggmlLoader } from "../arms/ggml/prepare.js";
import { compiledLoader } from "../formats/compiled.js";
import { modelLoader } from "../formats/kernelbench.js";
import { solutionLoader } from "../formats/solution.js";
import { readProblem } from "../operation/problem/readers.js";
import { prepareTorchArm } from "./prepare.js";

/** One kind of arm in the PyTorch worker. The `kind` in its `load` names a row of `LOADERS` in `arm.py`. */
export interface ArmLoader extends Pick<Backend, "prepare">, Partial<Pick<Backend, "cards" | "identify">> {
  claims(arm: KernelArm, context: LaneContext): boolean;
  /** Where the tensors must be, unless the section says. */
  device?(arm: KernelArm, context: LaneContext): "cpu" | "cuda" | undefined;
}

/** The first that claims an arm has it. */
const ARM_LOADERS: readonly ArmLoader[] = [
  ggmlLoader,
  functionLoader,
  {
    claims: ({ kernel }, { section }) => section.problem !== undefined && ["control", "reference"].includes(kernel),
    prepare: (_arm, _card, _signature, context) => readProblem(context),
  },
  compiledLoader,
  modelLoader,
  solutionLoader,
];

export function loaderOf(arm: KernelArm, context: LaneContext): Omit<ArmLoader, "claims"> {
  return ARM_LOADERS.find(({ claims }) => claims(arm, context)) ?? { prepare: prepareTorchArm };
}

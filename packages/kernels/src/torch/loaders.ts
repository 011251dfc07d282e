import type { KernelArm } from "@lanegate/schema";
import type { LaneContext } from "../arms/backend.js";
import { functionLoader } from "../arms/compiled/prepare.js";
import { ggmlLoader } from "../arms/ggml/prepare.js";
import { compiledLoader } from "../formats/compiled.js";
import { modelLoader } from "../formats/kernelbench.js";
import { solutionLoader } from "../formats/solution.js";
import { readProblem } from "../operation/problem/readers.js";
import type { ArmLoader } from "./loader.js";
import { prepareTorchArm } from "./prepare.js";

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

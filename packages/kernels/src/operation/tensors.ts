import { openTensorInputs } from "../torch/tensors/workload.js";
import { hostWorkload } from "../workload/host/examiner.js";
import { type Operation, onlyCase } from "./operation.js";

/** An operation that a campaign declares by its tensors. The control is its reference. */
export const tensorsOperation: Operation = {
  name: "`tensors`",
  keys: ["tensors"],
  backend: "torch",
  hasOracle: false,
  judges: 0,
  async describe(options) {
    const inputs = await openTensorInputs(options);
    return { signature: { cases: [onlyCase(inputs.tensors)], gather: null }, open: async () => [hostWorkload(inputs)] };
  },
  reopen: async (_plan, options) => [hostWorkload(await openTensorInputs(options))],
  identify: async (options) => (await openTensorInputs(options)).identity,
};

import { torchSettingsSchema } from "./settings.js";
import { tensorWorkloadSchema } from "./tensors.js";

/** Keys that PyTorch adds to the `kernel:` section. */
export const torchSectionKeys = {
  torch: torchSettingsSchema.optional().describe("The interpreter and device of the torch backend"),
  tensors: tensorWorkloadSchema.optional().describe("An operation other than the gather, given by its tensors"),
};

/** Keys that PyTorch adds to an arm. */
export const torchArmKeys = {};

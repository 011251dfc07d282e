export { benchKernel, type RememberedOptions, tuneKernel } from "./quick.js";
export { kernelStage, laneOptionsOf } from "./stage.js";

export { type KernelArm, type KernelBackendName, kernelArmSchema, kernelBackendSchema } from "./arm.js";
export * from "./device.js";
export * from "./observations.js";
export * from "./section.js";
export * from "./tensor.js";

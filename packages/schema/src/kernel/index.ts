export { type KernelArm, type KernelBackendName, kernelArmSchema, kernelBackendSchema, type RouteMaps } from "./arm.js";
export * from "./device.js";
export * from "./figures.js";
export * from "./observations.js";
export * from "./plan.js";
export * from "./section.js";
export * from "./tensor.js";

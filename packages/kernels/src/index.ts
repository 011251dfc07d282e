export * from "./bindings/index.js";
export { KernelError, type KernelErrorCode } from "./errors.js";

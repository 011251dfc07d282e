export { KernelError, type KernelErrorCode } from "./errors.js";

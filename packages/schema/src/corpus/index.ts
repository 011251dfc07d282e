export * from "./audit.js";
export * from "./mismatch.js";
export * from "./spec.js";

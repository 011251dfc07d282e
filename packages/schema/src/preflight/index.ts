export * from "./observations.js";
export * from "./plan.js";
export * from "./section.js";

export * from "./run.js";
export * from "./section.js";
export * from "./settings.js";

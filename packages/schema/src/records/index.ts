export * from "./kv-analysis.js";
export * from "./kv-logic.js";
export * from "./lane.js";
export * from "./lane-logic.js";

export * from "./file.js";
export * from "./ledger.js";
export * from "./stage.js";
export * from "./version.js";

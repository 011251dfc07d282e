export * from "./section.js";

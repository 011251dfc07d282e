export * from "./observations.js";
export * from "./plan.js";
export { type CounterGate, type CounterProfiler, type CountersSection, countersSectionSchema } from "./section.js";

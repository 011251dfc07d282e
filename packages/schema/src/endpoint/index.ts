export * from "./bench.js";
export * from "./figures.js";
export * from "./formula.js";
export {
  type DecodePass,
  type DecodeRow,
  type EndpointObservations,
  endpointObservationsSchema,
  type Leg,
  type LegName,
  type LibraryCheck,
  type ServerFacts,
} from "./leg.js";
export { isLoopbackUrl } from "./loopback.js";
export { type DecodeWorkload, type EndpointPlan, endpointPlanSchema, type HostFacts, type SpeedRules } from "./plan.js";
export * from "./random-weights.js";
export { isSecretName, secretInCommand } from "./secrets.js";
export * from "./section.js";
export { type ServerSpec, serverSchema, storedServerSchema } from "./server.js";
export * from "./submission.js";
export { type SuitePrompt, suiteFileSchema } from "./suite.js";
export { commandWords } from "./words.js";

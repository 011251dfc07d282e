import { jsonValueSchema } from "@lanegate/core";
import { z } from "zod";
import { countSchema, sha256Schema } from "../primitives.js";
import { rateFormulaSchema } from "./formula.js";
import { decodeRowSchema } from "./leg.js";
import { storedServerSchema } from "./server.js";
import { suitePromptSchema } from "./suite.js";

/** What is asked of a server. */
export const decodeWorkloadSchema = z.strictObject({
  prompts: z.array(suitePromptSchema).min(1),
  max_tokens: z.int().positive(),
  /** Fields added to each request. `null` takes one out. */
  request: z.record(z.string(), jsonValueSchema),
});
export type DecodeWorkload = z.infer<typeof decodeWorkloadSchema>;

/** The machine that served the model. */
export const hostFactsSchema = z.strictObject({ cpu: z.string(), memory_bytes: countSchema, os: z.string() });
export type HostFacts = z.infer<typeof hostFactsSchema>;

const speedRulesSchema = z.strictObject({
  min_prompts_won: countSchema,
  min_cycle_saving_ms: z.number().nullable(),
  max_acceptance_drift_points: z.number().nullable(),
  within_noise: z.enum(["fail", "disclose"]),
  baseline: z
    .strictObject({ record_id: z.string().nullable(), tokens_per_second: z.number(), formula: rateFormulaSchema })
    .nullable(),
});
export type SpeedRules = z.infer<typeof speedRulesSchema>;

const armSchema = z.strictObject({
  server: storedServerSchema,
  /** SHA-256 by path, of everything that the server reads, and of the libraries that it must map. */
  files: z.record(z.string(), sha256Schema),
  libraries: z.record(z.string(), sha256Schema),
  variables: z.record(z.string(), z.string()),
});

export const endpointPlanSchema = z.strictObject({
  model: z.string().nullable(),
  quantization: z.string().nullable(),
  host: hostFactsSchema,
  control: armSchema,
  candidate: armSchema,
  workload: decodeWorkloadSchema,
  idle_gap_ms: z.number().nonnegative(),
  request_timeout_ms: z.number().positive(),
  teacher: z
    .strictObject({
      max_tokens: z.int().positive(),
      answers: z.array(decodeRowSchema.pick({ prompt_id: true, text: true, token_ids: true })),
    })
    .nullable(),
  rules: speedRulesSchema,
});
export type EndpointPlan = z.infer<typeof endpointPlanSchema>;

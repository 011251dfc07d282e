import { jsonValueSchema } from "@lanegate/core";
import { z } from "zod";
import { durationMsSchema, timeoutMsSchema } from "../primitives.js";
import { serverSchema } from "./server.js";

const path = z.string().min(1);

const armSchema = serverSchema
  .safeExtend({
    libraries: z
      .array(path)
      .optional()
      .describe("Shared libraries that the server must have loaded. Each is hashed, and looked for in every leg"),
  })
  .refine(({ command, url }) => command !== undefined || url === undefined, {
    path: ["command"],
    error: "is missing: each leg starts a fresh server. For one that is already up, use `lanegate endpoint bench`",
  });

// A record says that its requests were greedy and single, so these are not the user's to change.
const FIXED_FIELDS = ["temperature", "n", "messages", "prompt", "stream", "max_tokens"];

/** Fields that a user adds to each measured request. */
export const requestFieldsSchema = z.record(z.string(), jsonValueSchema).superRefine((fields, context) => {
  for (const name of FIXED_FIELDS.filter((fixed) => fixed in fields)) {
    context.addIssue({ code: "custom", path: [name], message: "is fixed by the protocol" });
  }
});

const thresholdsSchema = z.strictObject({
  min_prompts_won: z.int().nonnegative().optional().describe("In each pair. 9 of 13 by default, or that share"),
  min_cycle_saving: durationMsSchema
    .nullable()
    .default(0.15)
    .describe("Decode time saved per speculative cycle, if both arms speculate. 0.15ms by default; null for no gate"),
  max_acceptance_drift_points: z
    .number()
    .nonnegative()
    .nullable()
    .default(0.1)
    .describe("How far draft acceptance may differ, in percentage points; null for no gate"),
  within_noise: z
    .enum(["fail", "disclose"])
    .default("fail")
    .describe("What becomes of a win whose 95% confidence interval includes no change"),
});

export const endpointSectionSchema = z.strictObject({
  control: armSchema.describe("The server without the change"),
  candidate: armSchema.describe("The server with the change"),
  suite: path.optional().describe("A YAML or JSON list of prompts. Lanegate's own 13 by default"),
  teacher: path.optional().describe("An `endpoint bench` result whose tokens every leg must match"),
  max_tokens: z.int().min(100).optional().describe("The cap on each answer: 512, or 112 in the quick profile"),
  idle_gap: durationMsSchema.optional().describe("Idle time between legs: 60s, or 1s in the quick profile"),
  request_timeout: timeoutMsSchema
    .optional()
    .describe("The silence after which a server counts as hung. 10min by default"),
  extra_body: requestFieldsSchema.optional().describe("Fields added to each request. null takes out one of Lanegate's"),
  thresholds: thresholdsSchema.prefault({}).describe("The gates on speed"),
});
export type EndpointSection = z.output<typeof endpointSectionSchema>;

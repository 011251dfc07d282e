import { gateSchema, verdictSchema, versionSchema } from "@lanegate/core";
import { z } from "zod";
import { decodeSummarySchema } from "./figures.js";
import { rateFormulaSchema } from "./formula.js";
import { decodePassSchema } from "./leg.js";
import { decodeWorkloadSchema, hostFactsSchema } from "./plan.js";

/** `bench.json`. The fields from `verdict` to `summary` are computed from those after them. */
export const endpointBenchSchema = z.strictObject({
  schema_version: versionSchema(1, 2),
  kind: z.literal("endpoint_bench"),
  verdict: verdictSchema,
  gates: z.array(gateSchema),
  warnings: z.array(z.string()),
  formula: rateFormulaSchema,
  tok_s: z.number().nullable(),
  summary: decodeSummarySchema,
  measured_at: z.iso.datetime(),
  /** `null` if the server is on another machine. */
  host: hostFactsSchema.nullable(),
  /** Set if the run followed the official client's protocol on one of the service's prompts. */
  canonical: z.strictObject({ id: z.string(), text: z.string(), min_output_tokens: z.int().positive() }).nullable(),
  workload: decodeWorkloadSchema,
  pass: decodePassSchema,
});
export type EndpointBench = z.infer<typeof endpointBenchSchema>;

import { argument, checkArguments, gateSchema, parseWith, verdictSchema, versionSchema } from "@lanegate/core";
import { readDocument } from "@lanegate/host";
import { countSchema, storedServerSchema } from "@lanegate/schema";
import { z } from "zod";
import { metricNameSchema } from "../load/metrics.js";
import { loadPointSchema } from "../load/point.js";

const settingSchema = z.record(z.string(), z.union([z.string(), z.number(), z.boolean()]));

const rowSchema = z.object({
  setting: settingSchema,
  outcome: z.enum(["best", "slower", "over_limit", "failed", "unmeasured", "skipped", "untried"]),
  reason: z.string().nullable(),
  /** The goal's figure, from the samples that did the picking. */
  score: z.number().nullable(),
  samples: countSchema,
  /** By the names that a goal can have, in their units, and `drift`. */
  figures: z.record(z.string(), z.number().nullable()),
});
export type EndpointTuneRow = z.infer<typeof rowSchema>;

/** `tune.json` */
const endpointTuneSchema = z.object({
  schema_version: versionSchema(1),
  kind: z.literal("endpoint_tune"),
  verdict: verdictSchema,
  headline: z.string(),
  gates: z.array(gateSchema),
  warnings: z.array(z.string()),
  goal: metricNameSchema,
  loads: z.array(loadPointSchema),
  baseline: settingSchema.nullable(),
  /** The best in the search. It is `chosen` only if the confirmation bore it out. */
  leader: settingSchema.nullable(),
  chosen: settingSchema.nullable(),
  /** How many times better the leader is than the baseline, on fresh pairs of starts. */
  gain: z
    .object({ median: z.number(), low: z.number(), high: z.number(), confidence: z.number(), pairs: countSchema })
    .nullable(),
  /** The chosen server, and the same as a line for a shell. */
  server: storedServerSchema.nullable(),
  command: z.string().nullable(),
  /** The campaign that would prove the leader. */
  campaign: z.string().nullable(),
  rows: z.array(rowSchema),
  starts: countSchema,
  spent_ms: z.number(),
  out_dir: z.string(),
});
export type EndpointTune = z.infer<typeof endpointTuneSchema>;

export async function readEndpointTune(path: string): Promise<EndpointTune> {
  checkArguments("readEndpointTune", { path: [argument.path, path] });
  return parseWith(endpointTuneSchema, await readDocument(path));
}

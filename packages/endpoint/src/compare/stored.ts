import { countSchema, decodePassSchema, endpointPlanSchema } from "@lanegate/schema";
import { z } from "zod";
import { metricNameSchema } from "../load/metrics.js";
import { loadPointSchema, pointSampleSchema } from "../load/point.js";
import { qualityLevelSchema } from "../quality/judge.js";
import { qualitySheetSchema, qualityTestSchema } from "../quality/sheet.js";
import { serverFailureSchema } from "../server/failure.js";
import { FIRST_LOOK } from "./looks.js";

export const armNameSchema = z.enum(["control", "candidate"]);
export type ArmName = z.infer<typeof armNameSchema>;
export const ARMS = armNameSchema.options;

const { workload, rules } = endpointPlanSchema.shape;

export const comparePlanSchema = endpointPlanSchema
  .pick({ control: true, candidate: true, host: true, request_timeout_ms: true })
  .extend({
    points: z.array(loadPointSchema).min(1),
    goals: z.array(metricNameSchema),
    hold: z.array(metricNameSchema),
    margin_pct: z.number().nonnegative(),
    min_gain_pct: z.number().nonnegative(),
    rounds: z.int().min(FIRST_LOOK),
    repeats: z.int().positive().nullable(),
    max_time_ms: z.number().positive(),
    together: z.boolean(),
    extra_body: workload.shape.request,
    /** What the prompts of a load end with. */
    questions: z.array(z.string()).min(1),
    quality: z.strictObject({ level: qualityLevelSchema.exclude(["off"]), test: qualityTestSchema }).nullable(),
    /** What is timed after a pass, for the leaderboard. */
    record: z.strictObject({ workload, baseline: rules.shape.baseline }).nullable(),
  });
export type ComparePlan = z.infer<typeof comparePlanSchema>;

/** One server in one round. It has a sample for each load that it finished. */
const turnSchema = z.strictObject({
  round: countSchema,
  arm: armNameSchema,
  engine: z.string(),
  server: decodePassSchema.shape.server,
  slots: countSchema.nullable(),
  startup_ms: z.number().nonnegative(),
  samples: z.array(pointSampleSchema),
});
export type Turn = z.infer<typeof turnSchema>;

export const compareObservationsSchema = z.strictObject({
  turns: z.array(turnSchema),
  quality: z.partialRecord(armNameSchema, qualitySheetSchema),
  /** Why the rounds ended; `null` if they were cut short. */
  ending: z.enum(["decided", "rounds", "time"]).nullable(),
  failure: serverFailureSchema.extend({ arm: armNameSchema }).nullable(),
  record_passes: z.array(decodePassSchema),
});
export type CompareObservations = z.infer<typeof compareObservationsSchema>;

import { versionSchema } from "@lanegate/core";
import { z } from "zod";
import { counterGateSchema, counterProfilerSchema, launchShapeSchema } from "./section.js";

/** What an arm is declared to launch in one call; `null` where nobody said. */
const declaredLaunchesSchema = z.strictObject({
  launches: z.int().positive().nullable(),
  geometry: z.array(launchShapeSchema).nullable(),
});
export type DeclaredLaunches = z.infer<typeof declaredLaunchesSchema>;

const cardPlanSchema = z.strictObject({
  card: z.string(),
  family: z.enum(["intel", "nvidia", "cpu", "other"]),
  profiler: counterProfilerSchema.nullable(),
  calls: z.int().positive(),
  mandatory: z.array(counterGateSchema),
  control: declaredLaunchesSchema,
  candidate: declaredLaunchesSchema,
});
export type CounterCardPlan = z.infer<typeof cardPlanSchema>;

/** Everything that decides Phase B's verdict, fixed before it runs. */
export const counterPlanSchema = z.strictObject({
  /** From 2 on, limits allow for noise and for further groups. */
  schema_version: versionSchema(1, 2),
  max_rise_percent: z.number(),
  max_shift_points: z.number(),
  max_registers: z.int().nullable(),
  timeout_ms: z.number(),
  cards: z.array(cardPlanSchema).min(1),
});
export type CounterPlan = z.infer<typeof counterPlanSchema>;

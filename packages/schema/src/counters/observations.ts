import { versionSchema } from "@lanegate/core";
import { z } from "zod";
import { countSchema } from "../primitives.js";

const launchFacts = {
  kernel: z.string(),
  groups: countSchema.nullable(),
  items: countSchema.nullable(),
  registers: countSchema.nullable(),
  /** Of one thread. */
  spill_bytes: z.number().nonnegative().nullable(),
};

/** Like launches, as the driver or a profiler reported them. */
export const launchGroupSchema = z.strictObject({ ...launchFacts, count: countSchema });
export type LaunchGroup = z.infer<typeof launchGroupSchema>;

/** One row of a profiler's report: a launch on a GPU, or the whole leg on a CPU. */
const counterSampleSchema = z.strictObject({
  launch: z.strictObject(launchFacts).nullable(),
  /** By the profiler's own names; `null` where it gave no number. */
  values: z.record(z.string(), z.number().nullable()),
});
export type CounterSample = z.infer<typeof counterSampleSchema>;

const counterLegSchema = z.strictObject({
  card: z.string(),
  leg: z.enum(["A1", "B1", "B2", "A2"]),
  calls: countSchema.nullable(),
  driver: z.array(launchGroupSchema).nullable(),
  samples: z.array(counterSampleSchema).nullable(),
  /** Why something above is missing. */
  problem: z.string().nullable(),
  /** Of the whole leg, start-up and profiler included. It says nothing of the arm's speed. */
  elapsed_ms: z.number().nonnegative(),
});
export type CounterLeg = z.infer<typeof counterLegSchema>;

export const counterObservationsSchema = z.strictObject({
  schema_version: versionSchema(1),
  legs: z.array(counterLegSchema),
});
export type CounterObservations = z.infer<typeof counterObservationsSchema>;

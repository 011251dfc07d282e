import { versionSchema } from "@lanegate/core";
import { z } from "zod";
import { countSchema } from "../primitives.js";
import { observerNameSchema } from "./section.js";

const milliseconds = z.number().nonnegative();

/** The `preflight` section with its defaults applied. */
export const preflightPlanSchema = z.strictObject({
  /** 2 if it names amd-smi or has `processes_only`. */
  schema_version: versionSchema(1, 2),
  /** `null` means whichever are installed. */
  observer: z.strictObject({ name: observerNameSchema, path: z.string().nullable() }).nullable(),
  window_ms: milliseconds,
  interval_ms: milliseconds,
  timeout_ms: milliseconds,
  allow: z.array(z.string()),
  /** `null` means the observer's own default. */
  memory_tolerance_bytes: countSchema.nullable(),
  processes_only: z.boolean().optional(),
  server_pid_command: z.string().nullable(),
  require_idle: z.boolean(),
  /** Each `null` is not asked for. */
  storage: z.strictObject({
    path: z.string().nullable(),
    source: z.string().nullable(),
    filesystem: z.string().nullable(),
    major_minor: z.string().nullable(),
    nvme: z.boolean(),
    min_free_bytes: z.number().nonnegative().nullable(),
  }),
});
export type PreflightPlan = z.infer<typeof preflightPlanSchema>;

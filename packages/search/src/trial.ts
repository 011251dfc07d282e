import { jsonValueSchema } from "@lanegate/core";
import { z } from "zod";
import { type Axes, type Setting, settingSchema } from "./axes.js";

const phaseSchema = z.enum(["screen", "race", "confirm"]);

const measurementSchema = z.strictObject({
  /** One for each sample, all above 0. A setting that is out may have none. */
  scores: z.array(z.number().positive()),
  /** What limits apply to, such as memory. `null` is not measured. */
  figures: z.record(z.string(), z.number().nullable()).optional(),
  /** Why this setting cannot win. The search goes on without it. */
  out: z.strictObject({ outcome: z.enum(["failed", "over_limit", "unmeasured"]), reason: z.string() }).optional(),
  /** Anything else that the trial wants kept. */
  detail: jsonValueSchema.optional(),
});
export type Measurement = z.infer<typeof measurementSchema>;

export interface TrialRequest {
  readonly setting: Setting;
  readonly samples: number;
  /** `screen` is a setting's first look. */
  readonly phase: z.infer<typeof phaseSchema>;
  /** On each host the baseline is measured before any other setting. */
  readonly isBaseline: boolean;
  readonly signal: AbortSignal;
}

/** Starts one setting afresh, takes its samples, and stops it. Whatever it throws ends the search. */
export type Trial = (request: TrialRequest) => Promise<Measurement>;

export interface SearchSpec {
  readonly axes: Axes;
  readonly best: "highest" | "lowest";
  /**
   * What the winner must beat; by default the first setting that runs. `"paired"` says that the trial runs a control
   * of its own, and that each score is a ratio to it.
   */
  readonly baseline?: Setting | "paired";
  /** The most that each named figure may be, and how to write its values. */
  readonly limits?: Readonly<Record<string, { readonly most: number; readonly format?: (value: number) => string }>>;
  /** Measures even the settings that their neighbours show to be slower. */
  readonly tryAll?: boolean;
}

/** One call of the trial, as it is stored. */
export const visitSchema = z.strictObject({
  ...measurementSchema.shape,
  setting: settingSchema,
  phase: phaseSchema,
  /** 0 in the screen; then the round of the race, or the pair of the confirmation. */
  round: z.int().nonnegative(),
  host: z.string(),
  /** The share of the screen that made it, such as `2/8`. */
  part: z.string().nullable(),
  elapsed_ms: z.number().nonnegative(),
});
export type Visit = z.infer<typeof visitSchema>;

import { jsonValueSchema, verdictSchema } from "@lanegate/core";
import { z } from "zod";
import { countSchema } from "../primitives.js";
import { formatVerdictSchema } from "./problem.js";
import { launchModeSchema } from "./section.js";

const intervalSchema = z.object({ median: z.number(), low: z.number(), high: z.number(), confidence: z.number() });

/** A change between paired times, as a percentage, and how often chance alone gives one so one-sided. */
const effectSchema = z.object({ percent: z.number(), p_value: z.number(), flagged: z.boolean() });

/** Every time is for one cycle. A block's time for an arm is the mean of its two timed arms. */
export const kernelTimingSchema = z.object({
  blocks: z.array(z.object({ control_ms: z.number(), candidate_ms: z.number() })),
  wins: countSchema,
  control_ms: z.number(),
  candidate_ms: z.number(),
  /** The control's time over the candidate's: above 1 is faster. */
  ratio: intervalSchema,
  saving_ms: intervalSchema,
  /** The blocks' savings lie within this of their median nine times in ten. */
  noise_ms: z.number(),
  /** The later half of the blocks against the earlier. */
  drift: effectSchema,
  /** An arm's second turn in a block against its first. */
  order: z.object({ control: effectSchema, candidate: effectSchema }),
});
export type KernelTiming = z.infer<typeof kernelTimingSchema>;

/** Beside the deciding `timing`: on values never seen, on an emptied cache, and with one set of buffers for every call. */
const otherTimings = {
  fresh: kernelTimingSchema.optional(),
  cold: kernelTimingSchema.optional(),
  hot: kernelTimingSchema.optional(),
};

/** One case of a problem on one card. */
const caseFiguresSchema = z.object({
  card: z.string(),
  name: z.string(),
  sizes: z.record(z.string(), jsonValueSchema),
  weight: z.number(),
  /** Of every gate but those on speed. */
  right: verdictSchema,
  reason: z.string(),
  /** Every output had the reference's bits. */
  exact: z.boolean(),
  /** The worst error over its limit: above 1 is wrong. */
  error_share: z.number().nullable(),
  format_verdict: formatVerdictSchema.nullable(),
  /** The calls of the cycle that `timing` is for. */
  calls: countSchema,
  timing: kernelTimingSchema.nullable(),
  ...otherTimings,
  slower: z.boolean(),
  /** The candidate's, of the limit that it is nearer to. */
  share_of_peak: z.number().nullable(),
  peak: z.enum(["memory", "arithmetic"]).nullable(),
});

/** The `figures` of Phase A's judgement. */
export const kernelFiguresSchema = z.object({
  /** `true` only if every output was compared without a tolerance, and was right. */
  exact: z.boolean(),
  ulp_tolerance: z.number().nullable(),
  route_maps: z.enum(["any", "canonical"]),
  launch_mode: launchModeSchema,
  /** For a problem. Each of `cards` then holds the geometric mean of its cases, by their weights. */
  cases: z.array(caseFiguresSchema).optional(),
  cards: z.array(
    z.object({
      id: z.string(),
      device: z.string(),
      /** Of the candidate's outputs in all epochs, NaNs by class. */
      outputs_sha256: z.string().nullable(),
      min_saving_ms: z.number().nullable(),
      timing: kernelTimingSchema.nullable(),
      ...otherTimings,
    }),
  ),
});
export type KernelFigures = z.infer<typeof kernelFiguresSchema>;

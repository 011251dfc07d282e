import { z } from "zod";
import { countSchema } from "../primitives.js";
import { rateFormulaSchema } from "./formula.js";
import { legNameSchema } from "./leg.js";

const measured = z.number().nullable();

/** The speed of one pass. What could not be measured is `null`. */
export const decodeSummarySchema = z.strictObject({
  /** 99 intervals between tokens 1 and 100. The headline is the median of the classes' medians. */
  window: z
    .strictObject({
      events: z.literal(100),
      intervals: z.literal(99),
      tok_s: z.number(),
      median_tok_s: z.number(),
      p10_tok_s: z.number(),
      mean_tok_s: z.number(),
      stdev_tok_s: measured,
    })
    .nullable(),
  /** The official client's metrics, rounded as it rounds them. Each is its own median. */
  official: z.strictObject({ tok_s_out: measured, ttft_ms: measured, tok_s_prefill: measured, tok_s_total: measured }),
  prompt_tokens: measured,
  output_tokens: measured,
  draft_tokens: countSchema.nullable(),
  accepted_draft_tokens: countSchema.nullable(),
  cycle_ms: measured,
});
export type DecodeSummary = z.infer<typeof decodeSummarySchema>;

/** The `figures` of the endpoint stage's judgement. */
export const endpointFiguresSchema = z.strictObject({
  /** The formula of every `tok_s` beside it. */
  formula: rateFormulaSchema,
  legs: z.array(z.strictObject({ name: legNameSchema, tok_s: measured, summary: decodeSummarySchema })),
  prompts: z.array(
    z.strictObject({ id: z.string(), class: z.string(), tok_s: z.partialRecord(legNameSchema, measured) }),
  ),
  /** The median change per prompt, candidate against control. In a rehearsal, control against control. */
  change_pct: z
    .strictObject({ median: z.number(), low: z.number(), high: z.number(), confidence: z.number() })
    .nullable(),
  /** The lower candidate leg, once all four legs have run. */
  result: z.strictObject({ leg: legNameSchema, tok_s: z.number() }).nullable(),
});
export type EndpointFigures = z.infer<typeof endpointFiguresSchema>;

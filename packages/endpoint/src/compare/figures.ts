import { decodeSummarySchema, endpointFiguresSchema } from "@lanegate/schema";
import { z } from "zod";
import { qualityFiguresSchema } from "../quality/judge.js";
import { answerSchema, changeSchema } from "./changes.js";
import { differenceSchema } from "./flags.js";
import { armNameSchema } from "./stored.js";

const buildSchema = z.strictObject({
  engine: z.string(),
  version: z.string().nullable(),
  model: z.string(),
  startup_ms: z.number(),
});

/** What a comparison found. */
export const compareFiguresSchema = z.strictObject({
  /** On speed alone. The verdict also counts quality. */
  answer: answerSchema,
  rounds: z.int(),
  margin_pct: z.number(),
  changes: z.array(changeSchema),
  quality: qualityFiguresSchema.nullable(),
  differences: z.array(differenceSchema),
  builds: z.partialRecord(armNameSchema, buildSchema),
  /** The lower of the candidate's passes over the standard suite. */
  record: z
    .strictObject({
      pass: z.int(),
      formula: endpointFiguresSchema.shape.formula,
      tok_s: z.number(),
      cold: z.boolean(),
      summary: decodeSummarySchema,
    })
    .nullable(),
});
export type CompareFigures = z.infer<typeof compareFiguresSchema>;

import { jsonValueSchema, versionSchema } from "@lanegate/core";
import { z } from "zod";

/** Journalled before a record is posted. */
export const submitIntentSchema = z.strictObject({
  schema_version: versionSchema(1),
  at: z.iso.datetime(),
  /** When the request will have timed out, if nothing else has ended it. */
  deadline: z.iso.datetime(),
  pid: z.int().positive(),
  host: z.string(),
  /** The start of the key's hash: enough to notice that a later look is in another account. */
  account: z.string(),
  api_url: z.string(),
  payload: z.record(z.string(), jsonValueSchema),
});
export type SubmitIntent = z.infer<typeof submitIntentSchema>;

const ended = { schema_version: versionSchema(1), at: z.iso.datetime() };

/** Journalled once the outcome of an intent is known, or known to be unknown. */
export const submitOutcomeSchema = z.discriminatedUnion("state", [
  z.strictObject({ ...ended, state: z.literal("stored"), run: z.record(z.string(), jsonValueSchema) }),
  z.strictObject({ ...ended, state: z.literal("refused"), reason: z.string(), retry_at: z.iso.datetime().nullable() }),
  /** `settle_ms` is how long the service might still be working on the request. */
  z.strictObject({ ...ended, state: z.literal("uncertain"), reason: z.string(), settle_ms: z.number() }),
]);
export type SubmitOutcome = z.infer<typeof submitOutcomeSchema>;

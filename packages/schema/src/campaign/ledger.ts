import { z } from "zod";
import { sha256Schema } from "../primitives.js";
import { campaignCandidateSchema } from "./stage.js";
import { formatVersionSchema } from "./version.js";

/** One time that a candidate was run, benchmarked or tuned. */
export const ledgerAttemptSchema = z.strictObject({
  schema_version: formatVersionSchema,
  kind: z.enum(["run", "bench", "tune"]),
  at: z.iso.datetime(),
  candidate: campaignCandidateSchema,
  /** How it ended, or `null` if that was never learnt. */
  outcome: z.string().nullable(),
  lane: z.string().optional(),
  packet_sha256: sha256Schema.optional(),
  /** Of a run that has ended: the `journal_sha256` of its record. */
  journal_sha256: sha256Schema.optional(),
  replacement: z.enum(["disclose", "forbid"]).optional(),
});
export type LedgerAttempt = z.infer<typeof ledgerAttemptSchema>;

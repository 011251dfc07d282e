import { jsonValueSchema } from "@lanegate/core";
import { z } from "zod";
import { sha256Schema } from "../primitives.js";
import { ledgerAttemptSchema } from "./ledger.js";
import {
  campaignCandidateSchema,
  campaignCardSchema,
  identitiesSchema,
  sealedFileSchema,
  stageModeSchema,
} from "./stage.js";
import { formatVersionSchema } from "./version.js";

const phaseSchema = z.strictObject({
  stage: z.string().min(1),
  judge_version: z.int().positive(),
  candidate: campaignCandidateSchema.nullable(),
  cards: z.array(campaignCardSchema),
  server_url: z.string().nullable(),
  identities: identitiesSchema,
  plan: jsonValueSchema,
});
/** One stage as planned, or the idle check. */
export type CampaignPhase = z.infer<typeof phaseSchema>;

const sharedByPhases = {
  schema_version: formatVersionSchema,
  /** The campaign's keys, versions, the environment and source trees. */
  identities: identitiesSchema,
  built_dir: sealedFileSchema.shape.path,
  built: z.array(sealedFileSchema),
  idle_window_ms: z.number().nonnegative(),
};

/** `evidence/prepare-N/plan.json`: what was rehearsed, and so what `freeze` may turn into packets. */
export const campaignPlanSchema = z.strictObject({
  ...sharedByPhases,
  idle_check: phaseSchema,
  stages: z.array(phaseSchema).min(1),
});
export type CampaignPlan = z.infer<typeof campaignPlanSchema>;

/** `packets/N/STAGE.json`. Each names the digest of every phase, so none can be moved to another campaign. */
export const phasePacketSchema = z.strictObject({
  schema_version: formatVersionSchema,
  frozen_with: z.record(z.string(), sha256Schema),
  phase: phaseSchema,
});

/** `packets/N/campaign.json`. Its SHA-256 is the digest that `freeze` prints. */
export const campaignPacketSchema = z.strictObject({
  ...sharedByPhases,
  lane: z.string(),
  frozen_at: z.iso.datetime(),
  /** The head of the journal, which binds every rehearsal. */
  journal_sha256: sha256Schema,
  earlier_attempts: z.array(ledgerAttemptSchema),
  idle_check: sealedFileSchema,
  stages: z.array(sealedFileSchema).min(1),
});
export type CampaignPacket = z.infer<typeof campaignPacketSchema>;

/** What a stage or the idle check saw. The stage's own schema types `observations`. */
export const observationsFileSchema = z.strictObject({
  schema_version: formatVersionSchema,
  stage: z.string(),
  mode: stageModeSchema,
  observations: z.unknown(),
});

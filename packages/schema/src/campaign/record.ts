import type { Fault } from "@lanegate/core";
import { argument, checkArguments, gateSchema, overallVerdict, verdictSchema } from "@lanegate/core";
import { z } from "zod";
import { countSchema, sha256Schema } from "../primitives.js";
import { laneRecordSchema } from "../records/lane.js";
import { laneRecordFaults } from "../records/lane-logic.js";
import { checkResultSchema, sourceTreesSchema } from "./journal.js";
import { ledgerAttemptSchema } from "./ledger.js";
import {
  campaignCandidateSchema,
  campaignCardSchema,
  judgementSchema,
  sealedFileSchema,
  stageModeSchema,
} from "./stage.js";

const judged = judgementSchema.shape;

const stageSummarySchema = z.strictObject({
  stage: z.string(),
  mode: stageModeSchema,
  verdict: verdictSchema,
  headline: judged.headline,
  conclusion: judged.conclusion,
  gates: judged.gates,
  warnings: judged.warnings.unwrap(),
  figures: judged.figures.unwrap(),
  observations: sealedFileSchema,
});
export type StageSummary = z.infer<typeof stageSummarySchema>;

/** `record.json`: the outcome of a work directory's latest step. Every key is derived from the journal. */
export const campaignRecordSchema = laneRecordSchema.extend({
  lanegate_version: z.string(),
  step: z.enum(["prepare", "freeze", "run"]),
  verdict: verdictSchema,
  headline: z.string(),
  next_action: z.string(),
  profile: z.enum(["lab", "quick"]),
  consume: z.enum(["before-candidate", "at-start"]),
  replacement: z.enum(["disclose", "forbid"]),
  packet_spent: z.boolean(),
  /** The step's gates in one list. An id that an earlier stage has used gets its stage's name in front. */
  gates: z.array(gateSchema),
  warnings: z.array(z.string()),
  /** What the step judged, the idle check first. */
  stages: z.array(stageSummarySchema),
  /** The stage that began and was not judged, with the parts of it that the journal holds. */
  stage_cut_short: z.strictObject({ stage: z.string(), kept: z.array(z.string()) }).nullable(),
  stages_not_run: z.array(z.string()),
  cards: z.array(campaignCardSchema),
  candidates: z.array(campaignCandidateSchema),
  sources: sourceTreesSchema,
  checks: z.array(checkResultSchema),
  rehearsal: z.strictObject({
    attempts: countSchema,
    run_estimate_ms: z.number().nullable(),
    stages: z.array(stageSummarySchema),
  }),
  /** Each time that `prepare` started a candidate here: with `--smoke`, or as the KV stage's server. */
  smoke_starts: z.array(z.strictObject({ at: z.iso.datetime(), stage: z.string() })),
  /** From the user's ledger. */
  earlier_attempts: z.array(ledgerAttemptSchema),
  /** Earlier `run`s in this work directory, none of which loaded the candidate. */
  unspent_runs: z.array(z.strictObject({ at: z.iso.datetime(), headline: z.string() })),
  /** The last entry that this record was derived from. */
  journal_sha256: sha256Schema,
});
export type CampaignRecord = z.infer<typeof campaignRecordSchema>;

/** A lane record's faults, and a verdict that does not follow from the gates. */
export function campaignRecordFaults(record: CampaignRecord): Fault[] {
  checkArguments("campaignRecordFaults", { record: [argument.having("gates", "stages"), record] });
  const claims = [
    { path: ["verdict"], ...record },
    ...record.stages.map((stage, at) => ({ path: ["stages", at, "verdict"], ...stage })),
  ];
  const unfounded = claims.flatMap(({ path, verdict, gates }): Fault[] => {
    const due = overallVerdict(gates);
    return verdict === due ? [] : [{ path, message: `is ${verdict}, but the mandatory gates give ${due}` }];
  });
  return [...laneRecordFaults(record), ...unfounded];
}

import { jsonValueSchema } from "@lanegate/core";
import { z } from "zod";
import { commitSchema, countSchema, sha256Schema } from "../primitives.js";
import { approvedRecordSchema } from "../records/lane.js";
import { ledgerAttemptSchema } from "./ledger.js";
import {
  campaignActionSchema,
  campaignCandidateSchema,
  campaignCardSchema,
  judgementSchema,
  sealedFileSchema,
  stageModeSchema,
} from "./stage.js";
import { formatVersionSchema } from "./version.js";

/** What a record says of the campaign file. */
const termsSchema = z.strictObject({
  lane: z.string(),
  model: z.string().nullable(),
  quantization: z.string().nullable(),
  profile: z.enum(["lab", "quick"]),
  baseline: approvedRecordSchema.nullable(),
  replacement: z.enum(["disclose", "forbid"]),
  consume: z.enum(["before-candidate", "at-start"]),
  stages: z.array(z.string()),
  /** Flags given to `prepare`, which `freeze` and `run` then need not repeat. */
  overrides: z.strictObject({ backend: z.string().optional(), devices: z.array(z.string()).optional() }),
});

export const checkResultSchema = z.strictObject({
  name: z.string(),
  command: z.string(),
  exit_code: z.int().nullable(),
  timed_out: z.boolean(),
  /** The count in the output's last "N passed", if it has one. */
  tests_passed: countSchema.nullable(),
  duration_ms: z.number().nonnegative(),
  log: z.string(),
});
export type CheckResult = z.infer<typeof checkResultSchema>;

export const sourceTreesSchema = z.record(z.string(), z.strictObject({ commit: commitSchema, clean: z.boolean() }));

const causeSchema = z.strictObject({ classification: z.string(), message: z.string() });
/** Why a step ended before its gates could decide. */
export type AbortCause = z.infer<typeof causeSchema>;

const link = {
  schema_version: formatVersionSchema,
  seq: countSchema,
  at: z.iso.datetime(),
  previous_sha256: sha256Schema.nullable(),
  /** Of this entry's canonical JSON without this key. */
  sha256: sha256Schema,
};
const inStage = { stage: z.string(), mode: stageModeSchema };

/** One line of `journal.jsonl`. */
export const journalEntrySchema = z.discriminatedUnion("event", [
  z.strictObject({
    ...link,
    event: z.literal("started"),
    step: z.enum(["prepare", "freeze", "run"]),
    attempt: z.int().positive(),
    lanegate_version: z.string(),
    local_time: z.iso.datetime({ offset: true }),
    boot_id: z.string().nullable(),
    terms: termsSchema,
  }),
  z.strictObject({ ...link, event: z.literal("checked"), check: checkResultSchema }),
  z.strictObject({
    ...link,
    event: z.literal("planned"),
    file: sealedFileSchema,
    cards: z.array(campaignCardSchema),
    candidates: z.array(campaignCandidateSchema),
    sources: sourceTreesSchema,
    idle_window_ms: z.number().nonnegative(),
    /** The stages that this attempt starts the candidate in, after their rehearsal. */
    smoke: z.array(z.string()),
  }),
  z.strictObject({ ...link, event: z.literal("disclosed"), attempts: z.array(ledgerAttemptSchema) }),
  z.strictObject({ ...link, event: z.literal("frozen"), packet: sealedFileSchema }),
  z.strictObject({ ...link, event: z.literal("consumed"), packet_sha256: sha256Schema }),
  z.strictObject({ ...link, event: z.literal("stage_started"), ...inStage }),
  z.strictObject({ ...link, event: z.literal("performing"), ...inStage, actions: z.array(campaignActionSchema) }),
  z.strictObject({ ...link, event: z.literal("kept"), ...inStage, name: z.string(), observation: jsonValueSchema }),
  z.strictObject({
    ...link,
    event: z.literal("judged"),
    ...inStage,
    /** For an idle check, the stage that it was made for. */
    on_behalf_of: z.string().nullable(),
    file: sealedFileSchema,
    judgement: judgementSchema,
  }),
  z.strictObject({ ...link, event: z.literal("sealed"), files: z.array(sealedFileSchema) }),
  z.strictObject({ ...link, event: z.literal("torn_line_removed"), base64: z.base64() }),
  z.strictObject({
    ...link,
    event: z.literal("ended"),
    cause: causeSchema.nullable(),
    /** Written by a later command, since the step's own process died. */
    recovered: z.boolean(),
  }),
  z.strictObject({ ...link, event: z.literal("recorded"), record_sha256: sha256Schema }),
]);
export type JournalEntry = z.infer<typeof journalEntrySchema>;

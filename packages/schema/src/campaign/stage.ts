import { gateSchema, jsonValueSchema } from "@lanegate/core";
import { z } from "zod";
import { sha256Schema } from "../primitives.js";

/** A device that a stage uses. It is locked by its PCI address and UUID, or by `id` if it has neither. */
export const campaignCardSchema = z.strictObject({
  /** Unique in the campaign, and shown to the user: a PCI address, a UUID, `cpu`. */
  id: z.string().min(1),
  kind: z.enum(["cpu", "nvidia", "intel", "other"]),
  name: z.string(),
  pci_address: z.string().nullable(),
  uuid: z.string().nullable(),
});
export type CampaignCard = z.infer<typeof campaignCardSchema>;

/** What is on trial. The ledger knows it by its hash. */
export const campaignCandidateSchema = z.strictObject({ name: z.string(), sha256: sha256Schema });
export type CampaignCandidate = z.infer<typeof campaignCandidateSchema>;

/** Facts that must not change between rehearsal and run, each under the name that a drift message shows. */
export const identitiesSchema = z.record(z.string(), z.union([z.string(), z.number(), z.boolean(), z.null()]));
export type Identities = z.infer<typeof identitiesSchema>;

/** `rehearsal` has the control in both arms, `smoke` starts the candidate once, and `run` is the one shot. */
export const stageModeSchema = z.enum(["rehearsal", "smoke", "run"]);
export type StageMode = z.infer<typeof stageModeSchema>;

/** What a record may list under `actions_not_performed`. */
export const campaignActionSchema = z.enum([
  "candidate native import",
  "tensor allocation",
  "candidate primitive",
  "control primitive",
  "timing",
  "profiler",
  "counter capture",
  "model load",
  "endpoint",
  "generation",
  "benchmark",
  "payload",
  "network access",
  "LocalMaxxing submission",
  "service change",
  "reboot",
]);
export type CampaignAction = z.infer<typeof campaignActionSchema>;

const conclusionSchema = z.enum([
  "faster",
  "not_faster",
  "slower",
  "proven",
  "not_proven",
  "inexact",
  "candidate_failed",
  "unmeasured",
]);
export type Conclusion = z.infer<typeof conclusionSchema>;

const jsonObjectSchema = z.record(z.string(), jsonValueSchema);

/** What a judge makes of a plan and its observations. The verdict is that of the mandatory gates. */
export const judgementSchema = z.strictObject({
  gates: z.array(gateSchema),
  /** One sentence to stand beside the verdict. In a rehearsal it gives the noise floor. */
  headline: z.string(),
  warnings: z.array(z.string()).optional(),
  /** Summary figures for the record and the report, with units in their names. */
  figures: jsonObjectSchema.optional(),
  /** Keys of `record.json` to fill, such as `fixture`. An object is merged into one of the same key. */
  record: z.record(z.string(), jsonObjectSchema).optional(),
  /** In a run: what was learnt of the candidate. `proven` and `not_proven` are for claims other than speed. */
  conclusion: conclusionSchema.optional(),
  /** In a run: the record's status if the campaign ends with this stage, where the labs have a word for it. */
  status: z.string().optional(),
  /** What the user should do next if the campaign ends with this stage. */
  next_action: z.string().optional(),
  /** In a rehearsal: how long the real run of this stage should take. */
  run_estimate_ms: z.number().nonnegative().optional(),
});
export type Judgement = z.infer<typeof judgementSchema>;

/** A sealed file, by its path from the work directory. */
export const sealedFileSchema = z.strictObject({
  path: z.string().refine((path) => path.split("/").every((step) => !["", ".", ".."].includes(step)), {
    error: "expected a path inside the work directory",
  }),
  sha256: sha256Schema,
});
export type SealedFile = z.infer<typeof sealedFileSchema>;

export { CampaignError, type CampaignErrorCode } from "./errors.js";
export { type Ledger, type LedgerOptions, openLedger, type RememberedAttempt } from "./ledger/ledger.js";
export { type LoadedCampaign, loadCampaign, type Overrides } from "./load.js";
export { FINDING_GROUPS, type Finding } from "./stage/finding.js";
export type { IdleCheck, PlannedIdleCheck } from "./stage/idle-check.js";
export type { IdleRequest } from "./stage/idle-request.js";
export { sectionsOf } from "./stage/sections.js";
export type {
  Judge,
  JudgeContext,
  ObserveContext,
  PlanContext,
  Planned,
  Stage,
  StageContext,
  StageResult,
  WithSection,
} from "./stage/stage.js";
export { freeze } from "./steps/freeze.js";
export { type PrepareOptions, prepare } from "./steps/prepare.js";
export { run } from "./steps/run.js";
export type { CampaignOptions, Harness } from "./steps/setting.js";
export { SEALED_NAMES } from "./store/layout.js";
export { type Verification, type VerifyOptions, verify } from "./verify/verify.js";
export { type CampaignEvidence, type ReadOptions, read, type StageEvidence } from "./work-dir/read.js";
export { type CampaignStatus, campaignStatus } from "./work-dir/status.js";

export { CampaignError, type CampaignErrorCode } from "./errors.js";
export { type Ledger, openLedger, type RememberedAttempt } from "./ledger/ledger.js";
export type { IdleCheck, IdleRequest, PlannedIdleCheck } from "./stage/idle-check.js";
export type {
  Judge,
  JudgeContext,
  ObserveContext,
  PlanContext,
  Planned,
  Stage,
  StageContext,
  StageResult,
} from "./stage/stage.js";

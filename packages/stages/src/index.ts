export {
  CampaignError,
  type CampaignErrorCode,
  type CampaignEvidence,
  type CampaignOptions,
  type CampaignStatus,
  campaignStatus,
  type Finding,
  type Ledger,
  type LedgerOptions,
  type LoadedCampaign,
  type Overrides,
  openLedger,
  type PrepareOptions,
  type ReadOptions,
  type RememberedAttempt,
  SEALED_NAMES,
  type Stage,
  type StageEvidence,
  type StageResult,
  type Verification,
  type VerifyOptions,
} from "@lanegate/campaign";
export { type DemoModelOptions, writeDemoModel } from "@lanegate/demo-model";
export {
  campaignSections,
  freezeCampaign,
  loadCampaign,
  prepareCampaign,
  readCampaign,
  runCampaign,
  verifyCampaign,
} from "./campaigns.js";
export { compareStage } from "./compare/index.js";
export { completeCampaign } from "./complete.js";
export { countersStage } from "./counters/index.js";
export { examineMachine } from "./doctor/examine.js";
export { HOW_TO_GET } from "./doctor/how-to-get.js";
export { endpointStage } from "./endpoint/index.js";
export { benchKernel, judgeSuite, type RememberedOptions, tuneKernel } from "./kernel/quick.js";
export { kernelStage } from "./kernel/stage.js";
export { kvStage } from "./kv/index.js";
export { idleCheck } from "./preflight/index.js";
export { type BuiltRecord, buildRecord, checkRecord, type RecordOptions } from "./record/build.js";
export type { StageOptions } from "./registry.js";

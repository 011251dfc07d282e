export {
  CampaignError,
  type CampaignErrorCode,
  type CampaignEvidence,
  type CampaignOptions,
  type CampaignStatus,
  campaignStatus,
  type Ledger,
  type LedgerOptions,
  type LoadedCampaign,
  loadCampaign,
  type Overrides,
  openLedger,
  type PrepareOptions,
  type ReadOptions,
  type RememberedAttempt,
  SEALED_NAMES,
  type StageEvidence,
  type StageResult,
  type Verification,
  type VerifyOptions,
} from "@lanegate/campaign";
export { freezeCampaign, prepareCampaign, readCampaign, runCampaign, verifyCampaign } from "./campaigns.js";
export { countersStage } from "./counters/index.js";
export { type DemoModelOptions, writeDemoModel } from "./demo-model/index.js";
export { examineMachine, type Finding } from "./doctor/examine.js";
export { HOW_TO_GET } from "./doctor/how-to-get.js";
export { endpointStage } from "./endpoint/index.js";
export { benchKernel, type RememberedOptions, tuneKernel } from "./kernel/quick.js";
export { kernelStage } from "./kernel/stage.js";
export { kvStage } from "./kv/index.js";
export { idleCheck } from "./preflight/index.js";
export { type BuiltRecord, buildRecord, type RecordOptions } from "./record/build.js";

export { type Campaign, campaignSchema, campaignSchemaWith, STAGE_KEYS, type StageSections } from "./campaign/file.js";
export { type AbortCause, type CheckResult, type JournalEntry, journalEntrySchema } from "./campaign/journal.js";
export { type LedgerAttempt, ledgerAttemptSchema } from "./campaign/ledger.js";
export {
  type CampaignPacket,
  type CampaignPhase,
  type CampaignPlan,
  campaignPacketSchema,
  campaignPlanSchema,
  observationsFileSchema,
  phasePacketSchema,
} from "./campaign/packet.js";
export {
  type CampaignRecord,
  campaignRecordFaults,
  campaignRecordSchema,
  type StageSummary,
} from "./campaign/record.js";
export {
  type CampaignAction,
  type CampaignCandidate,
  type CampaignCard,
  type Conclusion,
  campaignActionSchema,
  campaignCardSchema,
  type Identities,
  type Judgement,
  judgementSchema,
  type SealedFile,
  type StageMode,
} from "./campaign/stage.js";
export { CAMPAIGN_FORMAT_VERSION } from "./campaign/version.js";
export { campaignJsonSchema } from "./campaign-json-schema.js";
export { type CorpusAudit, corpusAuditSchema, type DetectionTable } from "./corpus/audit.js";
export type { MismatchDiagnosis } from "./corpus/mismatch.js";
export {
  type CorpusManifest,
  type CorpusRecipe,
  type CorpusSpec,
  corpusManifestSchema,
  corpusSpecSchema,
  type GatherArithmetic,
  gatherArithmeticSchema,
  type MoeOp,
  type RowDtype,
} from "./corpus/spec.js";
export {
  type CounterLeg,
  type CounterObservations,
  type CounterSample,
  counterObservationsSchema,
  type LaunchGroup,
  launchGroupSchema,
} from "./counters/observations.js";
export { type CounterCardPlan, type CounterPlan, counterPlanSchema, type DeclaredLaunches } from "./counters/plan.js";
export {
  type CounterGate,
  type CounterProfiler,
  type CountersSection,
  countersSectionSchema,
} from "./counters/section.js";
export { type EndpointBench, endpointBenchSchema } from "./endpoint/bench.js";
export {
  type DecodeSummary,
  decodeSummarySchema,
  type EndpointFigures,
  endpointFiguresSchema,
} from "./endpoint/figures.js";
export { convertRate, RATE_FORMULAS, type RateFormula, rateFormulaSchema } from "./endpoint/formula.js";
export {
  type DecodePass,
  type DecodeRow,
  decodePassSchema,
  type EndpointObservations,
  endpointObservationsSchema,
  type Leg,
  type LegName,
  type LibraryCheck,
  type ServerFacts,
} from "./endpoint/leg.js";
export { isLoopbackUrl } from "./endpoint/loopback.js";
export {
  type DecodeWorkload,
  type EndpointPlan,
  endpointPlanSchema,
  type HostFacts,
  type SpeedRules,
} from "./endpoint/plan.js";
export { RANDOM_WEIGHTS_MARK, showsRandomWeights } from "./endpoint/random-weights.js";
export { type EndpointSection, endpointSectionSchema, requestFieldsSchema } from "./endpoint/section.js";
export { type ServerSpec, serverSchema, storedServerSchema } from "./endpoint/server.js";
export {
  type SubmitIntent,
  type SubmitOutcome,
  submitIntentSchema,
  submitOutcomeSchema,
} from "./endpoint/submission.js";
export { type SuitePrompt, suiteFileSchema } from "./endpoint/suite.js";
export type { KernelArm, KernelBackendName, RouteMaps } from "./kernel/arm.js";
export { type KernelDevice, kernelDeviceSchema, vendorUuid } from "./kernel/device.js";
export { type KernelFigures, type KernelTiming, kernelFiguresSchema } from "./kernel/figures.js";
export {
  type CardObservation,
  type KernelLook,
  type KernelMismatch,
  type KernelObservations,
  type KernelPhase,
  type KernelTrial,
  kernelObservationsSchema,
  type WorkerFaultKind,
  type WorkerObservation,
} from "./kernel/observations.js";
export {
  type ArmBuild,
  type ArmRole,
  type GatherOperation,
  gatherOperationSchema,
  type KernelPlan,
  kernelPlanSchema,
} from "./kernel/plan.js";
export { formatVerdictSchema } from "./kernel/problem.js";
export { type KernelSection, kernelSectionSchema, type LaunchMode, launchModeSchema } from "./kernel/section.js";
export { type TensorSpec, tensorSpecSchema } from "./kernel/tensor.js";
export {
  type KvMemorySample,
  type KvPlan,
  type KvReceipt,
  type KvRun,
  type KvServer,
  type KvStage,
  type KvTelemetry,
  kvRunSchema,
} from "./kv/run.js";
export { kvSectionSchema } from "./kv/section.js";
export { type KvEngine, type KvGateId, type KvSettings, kvEngineSchema, kvSettingsSchema } from "./kv/settings.js";
export * from "./moved.js";
export {
  type CardHolder,
  type CardReading,
  type IdleLook,
  type ObserverCall,
  type ObserverFailure,
  type ObserverIdentity,
  type PreflightObservations,
  preflightObservationsSchema,
  type StorageAttestation,
} from "./preflight/observations.js";
export { type PreflightPlan, preflightPlanSchema } from "./preflight/plan.js";
export { type ObserverName, type PreflightSection, preflightSectionSchema } from "./preflight/section.js";
export { countSchema, parseDurationMs, sha256Schema, sizeBytesSchema, timeoutMsSchema } from "./primitives.js";
export { type KvAnalysis, type KvAnalysisStage, kvAnalysisSchema } from "./records/kv-analysis.js";
export { kvAnalysisFaults } from "./records/kv-logic.js";
export { type LaneRecord, laneRecordSchema } from "./records/lane.js";
export type { CapturedTensor, SeededTensor, TorchArgument } from "./torch/section.js";
export type { TensorDtype } from "./torch/tensors.js";
export { type Validation, validateValue } from "./validate.js";

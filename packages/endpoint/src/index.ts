export { judgeAbba } from "./abba/judge.js";
export type { LegOptions } from "./abba/leg.js";
export { type ObserveOptions, observeAbba } from "./abba/observe.js";
export type { LegSpeed, PairSpeed } from "./abba/pair-gates.js";
export { type CampaignFacts, candidateDigest, identifyAbba, type PlanOptions, planAbba } from "./abba/plan.js";
export { judgeLegSummaries, type LegSummaries, type SpeedJudgement } from "./abba/speed.js";
export { type BenchOptions, benchEndpoint } from "./bench/bench.js";
export { benchPath, readBench } from "./bench/store.js";
export {
  type ClientOptions,
  createClient,
  type EndpointClient,
  type Reply,
  type RequestOptions,
} from "./client/client.js";
export type { Chunk, Completion } from "./client/completion.js";
export { type ServedModel, servedModel } from "./client/models.js";
export { serverRoot } from "./client/url.js";
export type { TokenCounts } from "./client/usage.js";
export { type CompareOptions, compareEndpoints } from "./compare/compare.js";
export { type CompareFigures, compareFiguresSchema } from "./compare/figures.js";
export { serverDifferences } from "./compare/flags.js";
export { type CompareJudgement, judgeComparison } from "./compare/judge.js";
export { observeComparison } from "./compare/observe.js";
export { planComparison } from "./compare/plan.js";
export type { CompareHooks } from "./compare/round.js";
export { changeRows } from "./compare/rows.js";
export { type CompareSection, type CompareSettings, compareSectionSchema } from "./compare/settings.js";
export { type Comparison, comparisonPath, readComparison } from "./compare/store.js";
export {
  type CompareObservations,
  type ComparePlan,
  compareObservationsSchema,
  comparePlanSchema,
} from "./compare/stored.js";
export { requestWarnings } from "./decode/warnings.js";
export type { EngineName, ModelAddress, ServerEngine } from "./engines/engine.js";
export { ENGINES, recogniseEngine } from "./engines/index.js";
export { EndpointError, type EndpointErrorCode } from "./errors.js";
export { LOAD_METRICS } from "./load/metrics.js";
export { pointName } from "./load/point.js";
export { seededText } from "./load/text.js";
export { type MetricSample, parseMetrics, sumMetric } from "./metrics/prometheus.js";
export { parseServer } from "./server/command.js";
export { type IdentifyOptions, identifyServer, type ServerIdentity } from "./server/identity.js";
export { publicServer } from "./server/public.js";
export { type RunningServer, type StartOptions, startServer, withServer } from "./server/start.js";
export { loadSuite } from "./suite/load.js";
export { type Capacity, type CapacityOptions, type CapacitySettings, findCapacity } from "./tune/capacity.js";
export { formatTuneFigure } from "./tune/figures.js";
export { type EndpointTuneSettings, planEndpointTune } from "./tune/plan.js";
export { type EndpointTune, type EndpointTuneRow, readEndpointTune } from "./tune/stored.js";
export { checkTemplate, commandLineOf, fillServer } from "./tune/template.js";
export { type EndpointTuneOptions, tuneEndpoint } from "./tune/tune.js";
export { tuneTable } from "./tune/words.js";

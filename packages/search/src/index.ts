export { type Axes, labelOf, type Setting, settingsOf } from "./axes.js";
export type { Gain } from "./confirm.js";
export { SearchError, type SearchErrorCode } from "./errors.js";
export type { SearchResult, SearchRow } from "./result.js";
export { search } from "./search.js";
export { type SearchOptions, thisHost } from "./session.js";
export type { StoreOptions } from "./store.js";
export { type Probe, searchThreshold, type ThresholdResult, type ThresholdSpec } from "./threshold.js";
export type { Measurement, SearchSpec, Trial, TrialRequest, Visit } from "./trial.js";

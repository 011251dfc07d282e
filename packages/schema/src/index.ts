export * from "./campaign/index.js";
export { campaignJsonSchema } from "./campaign-json-schema.js";
export * from "./corpus/index.js";
export * from "./counters/index.js";
export { decodeText } from "./document/decode.js";
export {
  type Checked,
  checkValue,
  didYouMean,
  type Fault,
  formatFault,
  formatPath,
  parseWith,
} from "./document/faults.js";
export type { Path, SourceDocument } from "./document/source.js";
export * from "./endpoint/index.js";
export * from "./errors.js";
export * from "./gate.js";
export { canonicalJson } from "./json/canonical.js";
export { type JsonOptions, parseJson, parseJsonDocument } from "./json/parse.js";
export * from "./kernel/index.js";
export * from "./kv/index.js";
export * from "./preflight/index.js";
export * from "./primitives.js";
export * from "./progress.js";
export * from "./records/index.js";
export * from "./torch/index.js";
export * from "./validate.js";

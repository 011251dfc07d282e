export { argument, checkArguments } from "./arguments.js";
export { decodeText, type StreamCodec, streamCodec } from "./document/decode.js";
export {
  type Checked,
  checkValue,
  didYouMean,
  type Fault,
  faultText,
  formatFault,
  formatPath,
  parseWith,
} from "./document/faults.js";
export type { Path, SourceDocument } from "./document/source.js";
export { isNewerFormat, versionSchema } from "./document/version.js";
export { parseYamlDocument } from "./document/yaml.js";
export { type ErrorKind, LanegateError, messageOf } from "./errors.js";
export { FLOAT_FORMATS, type FloatFormat } from "./floats.js";
export {
  type Gate,
  gateSchema,
  type JsonValue,
  jsonValueSchema,
  mergeCardGates,
  overallVerdict,
  type Verdict,
  verdictOf,
  verdictSchema,
} from "./gate.js";
export { canonicalJson } from "./json/canonical.js";
export { type JsonOptions, parseJson, parseJsonDocument } from "./json/parse.js";
export type { Progress, WorkOptions } from "./progress.js";
export type { ChartSpec, ScatterSpec, Series } from "./report/chart.js";
export type { Block, Cell, Highlight, Report, Section, Table } from "./report/model.js";
export { replaceSecrets, type Secret, secretsIn } from "./secrets/find.js";
export * from "./secrets/index.js";
export { KEEP_SECRET_OUT, spellsNoSecret } from "./secrets/refuse.js";
export { commandWords } from "./secrets/words.js";
export { shellWord, splitWords } from "./shell.js";
export { counted, grouped, visibleText } from "./text.js";

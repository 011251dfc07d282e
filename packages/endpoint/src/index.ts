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
export { EndpointError, type EndpointErrorCode } from "./errors.js";
export { type MetricSample, parseMetrics, sumMetric } from "./metrics/prometheus.js";
export { type IdentifyOptions, identifyServer, type ServerIdentity } from "./server/identity.js";
export { type RunningServer, type StartOptions, startServer, withServer } from "./server/start.js";

import { serverSchema } from "../endpoint/server.js";
import { durationMsSchema, timeoutMsSchema } from "../primitives.js";
import { kvSettingsSchema } from "./settings.js";

export const kvSectionSchema = kvSettingsSchema.omit({ quiet_ms: true, request_timeout_ms: true }).extend({
  server: serverSchema.describe("The server under test: a `url` that is up, or a `command` to start."),
  request_timeout: timeoutMsSchema.optional().describe("The longest wait for an answer's next token. 1h by default."),
  quiet_for: durationMsSchema
    .optional()
    .describe("How long telemetry must hold still to end a stage. The default suits the engine."),
});

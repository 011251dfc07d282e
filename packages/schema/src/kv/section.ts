import { serverSchema } from "../endpoint/server.js";
import { durationMsSchema } from "../primitives.js";
import { kvSettingsSchema } from "./settings.js";

export const kvSectionSchema = kvSettingsSchema.omit({ quiet_ms: true }).extend({
  server: serverSchema.describe("The server under test: a `url` that is up, or a `command` to start."),
  quiet_for: durationMsSchema
    .optional()
    .describe("How long telemetry must hold still to end a stage. The default suits the engine."),
});

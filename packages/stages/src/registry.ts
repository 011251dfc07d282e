import type { Harness } from "@lanegate/campaign";
import manifest from "../package.json" with { type: "json" };
import { countersStage } from "./counters/index.js";
import { endpointStage } from "./endpoint/index.js";
import { kernelStage } from "./kernel/stage.js";
import { kvStage } from "./kv/index.js";
import { idleCheck } from "./preflight/index.js";

/** Every stage, in the order in which a campaign runs those that it lists. */
export const registry: Harness = {
  stages: [kernelStage, countersStage, endpointStage, kvStage],
  idleCheck,
  version: manifest.version,
};

import type { IdleCheck, Stage } from "@lanegate/campaign";
import { countersStage } from "./counters/index.js";
import { endpointStage } from "./endpoint/index.js";
import { kernelStage } from "./kernel/index.js";
import { kvStage } from "./kv/index.js";
import { idleCheck } from "./preflight/index.js";

/** Every stage, in the order in which a campaign runs those that it lists. */
export const registry: { readonly stages: readonly Stage[]; readonly idleCheck: IdleCheck } = {
  stages: [kernelStage, countersStage, endpointStage, kvStage],
  idleCheck,
};

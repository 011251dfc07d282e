export { type Ledger, openLedger } from "@lanegate/campaign";
export { countersStage } from "./counters/index.js";
export { type DemoModelOptions, writeDemoModel } from "./demo-model/index.js";
export { endpointStage } from "./endpoint/index.js";
export { kernelStage } from "./kernel/index.js";
export { kvStage } from "./kv/index.js";
export { idleCheck } from "./preflight/index.js";

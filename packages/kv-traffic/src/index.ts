export type { KvAnalysis, KvPlan, KvRun, KvServer, KvSettings, KvStage } from "@lanegate/schema";
export { KvError, type KvErrorCode } from "./errors.js";
export { readKvEvidence } from "./evidence/read.js";
export type { KvJudgeOptions } from "./judge/case.js";
export { judgeKv, type KvJudgement } from "./judge/index.js";
export { judgeKvRehearsal } from "./judge/rehearsal.js";
export type { KvAdvice } from "./judge/setup-advice.js";
export type { KvPreview } from "./prepare.js";
export { type KvOptions, planKv, rehearseKv, runKv } from "./run.js";

export { cancelBatch } from "./cancel.js";
export type { TaskState } from "./classify.js";
export { hasSlurm, type Resources } from "./client.js";
export { SlurmError, type SlurmErrorCode } from "./errors.js";
export type { Attempt, Batch, Submission, Task } from "./formats.js";
export { type BatchJudgement, jobsSection, judgeBatch, outcomeOf } from "./report.js";
export { type BatchStatus, batchStatus, type TaskStatus, waitForBatch } from "./status.js";
export { type SubmitOptions, submitBatch } from "./submit.js";
export { runTask } from "./work.js";

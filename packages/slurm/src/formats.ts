import { verdictSchema, versionSchema } from "@lanegate/core";
import { z } from "zod";

const argsSchema = z.array(z.string());

const taskSchema = z.strictObject({
  name: z.string(),
  /** What follows the program. It prints one JSON document, and exits as Lanegate's commands do. */
  args: argsSchema,
  /** It starts once all the others have ended, however they did. */
  last: z.boolean().optional(),
  /** The campaign file that it takes through its steps. */
  campaign: z.string().optional(),
});
export type Task = z.infer<typeof taskSchema>;

/** `batch.json`: the work, which never changes. Its version is that of the whole folder. */
export const batchSchema = z.strictObject({
  schema_version: versionSchema(1),
  /** Where the tasks run. Every node must see it, and the batch's folder, under the same path. */
  cwd: z.string(),
  tasks: z.array(taskSchema).min(1),
  /** The arguments of a command that joins the tasks' results, and measures nothing. */
  merge: argsSchema.optional(),
});
export type Batch = z.infer<typeof batchSchema>;

/** One handing-in of some of the tasks. */
export const submissionSchema = z.strictObject({
  /** Also the name of its Slurm jobs, by which they are found: a job's number may be used again. */
  name: z.string().regex(/^lanegate-\w+$/),
  at: z.iso.datetime(),
  where: z.enum(["slurm", "here"]),
  program: argsSchema,
  tasks: z.array(z.int().nonnegative()),
  sbatch_args: argsSchema,
  job_ids: z.array(z.string()),
});
export type Submission = z.infer<typeof submissionSchema>;

/** One start of a task. It is written before the command starts, and again when that ends. */
export const attemptSchema = z.strictObject({
  submission: z.string(),
  job_id: z.string().nullable(),
  host: z.string(),
  started_at: z.iso.datetime(),
  ended_at: z.iso.datetime().nullable(),
  /** `null` if the command was stopped or killed. */
  result: z.strictObject({ verdict: verdictSchema.nullable(), headline: z.string() }).nullable(),
  /** The signal that killed the command, when nobody had asked the job to stop. */
  killed_by: z.string().nullable(),
});
export type Attempt = z.infer<typeof attemptSchema>;

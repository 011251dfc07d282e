import { join } from "node:path";
import { type JsonValue, LanegateError } from "@lanegate/core";
import type { z } from "zod";
import { KernelError } from "../../errors.js";
import { packageRoot } from "../../package-root.js";
import { WorkerFailure } from "../../protocol/worker-process.js";
import { askOnce } from "../ask-once.js";
import type { LaneContext } from "../backend.js";
import { type Question, refusalSchema } from "./messages.js";

export function nodeWorkerArgv(): string[] {
  return [process.execPath, join(packageRoot(), "dist", "worker.js")];
}

/** Asks a Node worker of its own. What the worker refuses is thrown as the error that it was there. */
export async function query<Answer>(
  question: Question,
  answerSchema: z.ZodType<Answer>,
  env: Readonly<Record<string, string>>,
  context: LaneContext,
): Promise<Answer> {
  try {
    const answer = await askOnce(question as JsonValue, { argv: nodeWorkerArgv(), env }, context);
    const { refusal } = refusalSchema.safeParse(answer).data ?? {};
    if (refusal !== undefined) throw new LanegateError(refusal.kind, refusal.code, refusal.message);
    return answerSchema.parse(answer);
  } catch (cause) {
    if (!(cause instanceof WorkerFailure)) throw cause;
    const message = `a worker ${cause.message}\n${cause.worker.output.text()}`.trim();
    throw new KernelError("unavailable", "worker_failed", message, { cause });
  }
}

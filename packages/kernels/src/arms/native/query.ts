import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { type JsonValue, LanegateError } from "@lanegate/schema";
import type { z } from "zod";
import { KernelError } from "../../errors.js";
import { SETUP_TIMEOUT_MS, WorkerFailure, WorkerProcess } from "../../protocol/worker-process.js";
import type { LaneContext } from "../backend.js";
import { type Question, refusalSchema } from "./messages.js";

export function nodeWorkerArgv(): string[] {
  const manifest = createRequire(import.meta.url).resolve("@lanegate/kernels/package.json");
  return [process.execPath, join(dirname(manifest), "dist", "worker.js")];
}

/**
 * Asks a short-lived worker. The coordinator never opens a driver itself: it would then be a process on the card that
 * must be idle, and behind a launcher the card is on another machine.
 */
export async function query<Answer>(
  question: Question,
  answerSchema: z.ZodType<Answer>,
  env: Readonly<Record<string, string>>,
  { section, baseDir, signal }: LaneContext,
): Promise<Answer> {
  const options = { launcher: section.launcher, env, cwd: baseDir, timeoutMs: SETUP_TIMEOUT_MS, signal };
  const worker = await WorkerProcess.start({ argv: nodeWorkerArgv(), ...options });
  try {
    const [{ answer }] = (await worker.ask([{ do: "query", question: question as JsonValue }])).results;
    const { refusal } = refusalSchema.safeParse(answer).data ?? {};
    if (refusal !== undefined) throw new LanegateError(refusal.kind, refusal.code, refusal.message);
    return answerSchema.parse(answer);
  } catch (cause) {
    if (!(cause instanceof WorkerFailure)) throw cause;
    const message = `a worker ${cause.message}\n${worker.output.text()}`.trim();
    throw new KernelError("unavailable", "worker_failed", message, { cause });
  } finally {
    await worker.close();
  }
}

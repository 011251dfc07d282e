/** The coordinator's end of `python/lanegate_torch/problem/judge.py`. */
import { canonicalJson, type JsonValue } from "@lanegate/core";
import { z } from "zod";
import type { Card, LaneContext } from "../../arms/backend.js";
import type { Workshop } from "../../arms/workshop.js";
import { KernelError } from "../../errors.js";
import { crashPlace, lastLines } from "../../judge/words.js";
import type { Step } from "../../protocol/messages.js";
import { SETUP_TIMEOUT_MS, WorkerFailure, type WorkerProcess } from "../../protocol/worker-process.js";
import type { PlannedProblem } from "../operation.js";

const startedSchema = z.object({ cases: z.int().positive(), switches: z.record(z.string(), z.boolean()) });

export interface Judge extends z.infer<typeof startedSchema> {
  /** Waits for earlier tasks, and throws their `KernelError` or its own: whatever goes wrong here is the problem's fault or the machine's, and never an arm's. */
  ask<Answer>(task: string, given: Record<string, JsonValue>, schema: z.ZodType<Answer>): Promise<Answer>;
}

/** The workshop's judge of this problem on this card. It sleeps between tasks. */
export function judgeOf(
  reference: PlannedProblem["reference"],
  code: Uint8Array,
  card: Card,
  context: LaneContext,
): Promise<Judge> {
  const { seed = 0, accuracy = {}, tolerance, launcher } = context.section;
  const terms = { seed, accuracy, atol: tolerance?.atol ?? null, rtol: tolerance?.rtol ?? null };
  const options = { launcher, cwd: context.baseDir, signal: context.signal, timeoutMs: SETUP_TIMEOUT_MS };
  const key = canonicalJson([reference, terms, card.open]);
  return (context.workshop as Workshop).judge(card, key, options, async (worker): Promise<Judge> => {
    const steps: Step[] = [
      { do: "open", card: card.open },
      { do: "load", arm: reference.load, bytes: code.length },
      { do: "query", question: { terms } },
    ];
    let latest: Promise<unknown> = Promise.resolve();
    return {
      ...startedSchema.parse(await answerOf(worker, steps, [code])),
      ask(task, given, schema) {
        latest = latest.then(() => answerOf(worker, [{ do: "query", question: { task, ...given } }]));
        return latest.then((answer) => schema.parse(answer));
      },
    };
  });
}

async function answerOf(worker: WorkerProcess, steps: Step[], payloads: Uint8Array[] = []): Promise<unknown> {
  try {
    const last = (await worker.ask(steps, payloads)).results.at(-1);
    return last && "answer" in last ? last.answer : undefined;
  } catch (cause) {
    if (!(cause instanceof WorkerFailure)) throw cause;
    if (cause.fault === "error") throw new KernelError("input", "invalid_workload", cause.reason, { cause });
    if (cause.fault === "memory") {
      const message = `the problem's reference ${cause.message}: make it smaller with --size NAME=VALUE`;
      throw new KernelError("input", "invalid_workload", message, { cause });
    }
    const place = crashPlace(worker.output.text());
    if (cause.fault === "crash" && place !== null)
      throw new KernelError("input", "invalid_workload", `${place}: the problem ${cause.message}`, { cause });
    const message = `the process of the problem's reference ${cause.message}\n${lastLines(worker.output.text())}`;
    throw new KernelError("unavailable", "worker_failed", message.trim(), { cause });
  }
}

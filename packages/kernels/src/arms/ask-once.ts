import type { JsonValue } from "@lanegate/core";
import { SETUP_TIMEOUT_MS, type WorkerOptions, WorkerProcess } from "../protocol/worker-process.js";
import type { LaneContext } from "./backend.js";

/**
 * Asks a short-lived worker. The coordinator never opens a driver itself: it would then be a process on the card that
 * must be idle, and behind a launcher the card is on another machine. Throws `WorkerFailure`.
 */
export async function askOnce(
  question: JsonValue,
  command: Pick<WorkerOptions, "argv" | "env">,
  { section: { launcher }, baseDir, signal, workshop }: LaneContext,
): Promise<JsonValue> {
  const options = { ...command, launcher, cwd: baseDir, timeoutMs: SETUP_TIMEOUT_MS, signal };
  const worker = await (workshop?.clerk(options) ?? WorkerProcess.start(options));
  try {
    return (await worker.ask([{ do: "query", question }])).results[0].answer;
  } finally {
    // It has nothing left to do, and Python takes long to put its libraries away. A launcher is left to end by itself.
    await worker.close(launcher === undefined ? 0 : undefined);
  }
}

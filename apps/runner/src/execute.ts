import { closeSync } from "node:fs";
import { LanegateError } from "@lanegate/core";
import { describeFailure } from "./failure.js";
import type { Action, Invocation } from "./invocation.js";
import { EXIT_CODES } from "./terminal/exit-codes.js";
import { createProgressLine } from "./terminal/progress.js";
import { plain } from "./terminal/text.js";

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const STOP_GRACE_MS = 30_000;

/** Runs one command: prints its outcome or its error, and sets the exit code. */
export async function execute<Options>(
  load: () => Promise<Action<Options>>,
  args: string[],
  options: Invocation<Options>["options"],
): Promise<void> {
  const progress = createProgressLine(process.stderr);
  const signal = abortOnSignals();
  const print = (text: string): void => {
    progress.clear();
    process.stdout.write(`${text}\n`);
  };
  try {
    const action = await load();
    const outcome = await action({ args, options, signal, onProgress: progress.update, note: progress.note, print });
    if (!outcome.printed) print(options.json ? JSON.stringify(outcome.json, null, 2) : outcome.text);
    process.exitCode = EXIT_CODES[outcome.verdict ?? "pass"];
  } catch (thrown) {
    const error = describeFailure(signal.aborted ? signal.reason : thrown);
    progress.note(`lanegate: ${plain(error.message, { keepLines: true })}`);
    if (options.json) process.stdout.write(`${JSON.stringify({ error }, null, 2)}\n`);
    process.exitCode = EXIT_CODES[error.kind];
  }
}

/** A signal asks the command to stop in good order. If it does not, the process ends anyway. */
function abortOnSignals(): AbortSignal {
  const controller = new AbortController();
  for (const name of STOP_SIGNALS) {
    process.on(name, () => {
      controller.abort(new LanegateError("unavailable", "interrupted", `stopped by ${name}`, { cause: name }));
      setTimeout(() => process.exit(EXIT_CODES.unavailable), STOP_GRACE_MS).unref();
    });
  }
  // At exit Node restores the terminal's modes, and aborts if the terminal is gone. It skips closed descriptors.
  process.once("SIGHUP", () => process.once("exit", () => [0, 1, 2].map((fd) => closeSync(fd))));
  return controller.signal;
}

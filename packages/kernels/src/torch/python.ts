import { join } from "node:path";
import type { JsonValue } from "@lanegate/core";
import { findProgram, resolveUserPath } from "@lanegate/host";
import type { ZodType } from "zod";
import { askOnce } from "../arms/ask-once.js";
import type { LaneContext } from "../arms/backend.js";
import { KernelError } from "../errors.js";
import { packageRoot } from "../package-root.js";
import { WorkerFailure } from "../protocol/worker-process.js";

/** The folder of this package's Python files. */
export function pythonDir(): string {
  return join(packageRoot(), "python");
}

/** The command of a worker. Links are kept, because a virtual environment's interpreter is one. */
export function workerArgv({ section, baseDir }: LaneContext): string[] {
  const declared = section.torch?.python;
  const name = declared ?? (process.env.LANEGATE_PYTHON || "python3");
  const program = name.includes("/") ? resolveUserPath(name, declared === undefined ? undefined : baseDir) : name;
  // Behind a launcher the interpreter may be on another machine.
  if (section.launcher === undefined && findProgram(program) === null) {
    const advice = "name the one that has your PyTorch with torch.python, --python or $LANEGATE_PYTHON";
    throw new KernelError("unavailable", "backend_unavailable", `there is no Python at ${program}: ${advice}`);
  }
  return [program, pythonDir()];
}

/** Asks a worker of its own. What the worker itself refuses becomes `refusal(message)`. */
export async function askPython<Answer>(
  question: JsonValue,
  schema: ZodType<Answer>,
  context: LaneContext,
  options: { env?: Record<string, string>; refusal(message: string): KernelError },
): Promise<Answer> {
  const argv = workerArgv(context);
  try {
    return schema.parse(await askOnce(question, { argv, env: options.env }, context));
  } catch (cause) {
    if (!(cause instanceof WorkerFailure)) throw cause;
    if (cause.fault === "error") throw options.refusal(cause.reason);
    const message = `${argv[0]} ${cause.message}\n${cause.worker.output.text()}`.trimEnd();
    throw new KernelError("unavailable", "backend_unavailable", message, { cause });
  }
}

import { realpathSync } from "node:fs";
import { type ErrorKind, LanegateError } from "@lanegate/core";
import { runProgram } from "@lanegate/host";

const TIMEOUT_MS = 60 * 60_000;

/** How this `lanegate` is started. */
export function thisProgram(): string[] {
  return [process.execPath, realpathSync(process.argv[1] ?? "")];
}

/** The JSON document of another of this program's commands. Its error is thrown. */
export async function ask<Answer>(args: readonly string[], cwd: string, signal: AbortSignal): Promise<Answer> {
  const { stdout, stderr } = await runProgram([...thisProgram(), ...args], { cwd, signal, timeoutMs: TIMEOUT_MS });
  if (!stdout.startsWith("{")) {
    throw new LanegateError(
      "input",
      "usage",
      `\`lanegate ${args.slice(0, 2).join(" ")}\` gave no result. ${stderr}`.trim(),
    );
  }
  const answer = JSON.parse(stdout) as Answer & { error?: { kind: ErrorKind; code: string; message: string } };
  if (answer.error) throw new LanegateError(answer.error.kind, answer.error.code, answer.error.message);
  return answer;
}

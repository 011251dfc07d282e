import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { LanegateError } from "@lanegate/core";
import { type ProgramResult, runProgram, sha256 } from "@lanegate/host";
import type { ObserverCall, ObserverFailure } from "@lanegate/schema";

/** An observer gave no usable answer. It makes a card unknown, and is never the end of the check. */
export class ProbeError extends Error {
  constructor(readonly failure: ObserverFailure) {
    super(failure.message);
  }
}

/** The result of a probe, or why there is none. */
export async function attempt<T>(work: () => Promise<T>): Promise<[T, null] | [null, ObserverFailure]> {
  try {
    return [await work(), null];
  } catch (error) {
    if (error instanceof ProbeError) return [null, error.failure];
    throw error;
  }
}

export interface Answer extends ProgramResult {
  /** An error that names this call and holds the hash of what it printed. */
  fault(code: ObserverFailure["code"], why: string, keys?: Partial<ObserverFailure>): ProbeError;
}

/** Runs the observer once. It throws for a timeout or a signal; the exit code is the caller's to weigh. */
export type Probe = (...args: string[]) => Promise<Answer>;

const MAX_OUTPUT_BYTES = 4 * 1024 * 1024;
const KEPT_CHARACTERS = 512 * 1024;
// A process stuck inside a driver outlasts SIGKILL.
const UNKILLABLE_AFTER_MS = 5000;

/** Each call is appended to `calls`. Run them one at a time: a second xpu-smi looks like a foreign process. */
export function probeOf(
  path: string,
  options: { timeoutMs: number; signal?: AbortSignal; calls?: ObserverCall[] },
): Probe {
  const { timeoutMs, signal, calls } = options;
  // The mask would hide cards from xpu-smi, or renumber them.
  const env = { ...process.env, ZE_AFFINITY_MASK: undefined };
  return async (...args) => {
    const argv = [path, ...args];
    const named = (why: string): string => `\`${[basename(path), ...args].join(" ")}\` ${why}`;
    const late = `gave no answer within ${timeoutMs / 1000} s`;
    const running = runProgram(argv, { timeoutMs, env, signal, maxOutputBytes: MAX_OUTPUT_BYTES }).catch((error) => {
      if (signal?.aborted || !(error instanceof LanegateError)) throw error;
      throw new ProbeError({ code: "no_observer", message: error.message });
    });
    const result = await Promise.race([running, sleep(timeoutMs + UNKILLABLE_AFTER_MS, null, { ref: false })]);
    if (result === null) throw new ProbeError({ code: "timeout", message: named(`${late}, and cannot be killed`) });

    const call = recordOf(argv, result);
    calls?.push(call);
    const fault: Answer["fault"] = (code, why, keys) =>
      new ProbeError({ ...keys, code, message: named(why), stdout_sha256: call.stdout_sha256 });
    if (result.timedOut) throw fault("timeout", late);
    if (result.signal !== null) throw fault("crash", `was ended by ${result.signal}`);
    if (result.truncated) throw fault("unknown_shape", "printed more than 4 MiB");
    return { ...result, fault };
  };
}

function recordOf(argv: string[], { pid, code, signal, timedOut, stdout, stderr }: ProgramResult): ObserverCall {
  return {
    argv,
    pid,
    exit_code: code,
    signal,
    timed_out: timedOut,
    stdout_sha256: sha256(stdout),
    stdout: stdout.slice(0, KEPT_CHARACTERS),
    stderr: stderr.slice(0, KEPT_CHARACTERS),
  };
}

/** For a call that exited with a failing code. */
export function exitFault({ code, stdout, stderr, fault }: Answer): ProbeError {
  const said = (stderr.trim() || stdout.trim()).split("\n", 1)[0]?.slice(0, 200);
  return fault("crash", `exited with code ${code}${said ? `: ${said}` : ""}`);
}

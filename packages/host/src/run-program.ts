import { once } from "node:events";
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { argument, checkArguments } from "@lanegate/core";
import { type ProcessExit, spawnGuarded } from "./guarded-process.js";

export interface RunOptions {
  readonly timeoutMs: number;
  readonly cwd?: string;
  readonly env?: NodeJS.ProcessEnv;
  readonly signal?: AbortSignal;
  /** Kept of each stream; the rest is dropped. 16 MiB by default. */
  readonly maxOutputBytes?: number;
}

export interface ProgramResult extends ProcessExit {
  readonly pid: number;
  readonly stdout: string;
  readonly stderr: string;
  readonly timedOut: boolean;
  readonly truncated: boolean;
}

const PIPE_DRAIN_MS = 2000;

/** Runs a guarded program to its end. A failing exit is a result; not being able to start, or an abort, throws. */
export async function runProgram(argv: readonly string[], options: RunOptions): Promise<ProgramResult> {
  checkArguments("runProgram", { argv: [argument.words, argv], options: [argument.having("timeoutMs"), options] });
  const { timeoutMs, cwd, env, signal, maxOutputBytes = 16 * 1024 * 1024 } = options;
  signal?.throwIfAborted();
  const { child, pid, exited, stop } = await spawnGuarded(argv, { cwd, env, stdio: ["ignore", "pipe", "pipe"] });
  const closed = once(child, "close");
  const stdout = collect(child.stdout, maxOutputBytes);
  const stderr = collect(child.stderr, maxOutputBytes);

  let timedOut = false;
  const halt = (): void => void stop(1000);
  const timer = setTimeout(() => {
    timedOut = true;
    halt();
  }, timeoutMs);
  signal?.addEventListener("abort", halt);
  if (signal?.aborted) halt();
  const exit = await exited;
  clearTimeout(timer);
  signal?.removeEventListener("abort", halt);

  // A daemon that left the group may hold the pipes open for ever.
  await Promise.race([closed, sleep(PIPE_DRAIN_MS, undefined, { ref: false })]);
  child.stdout?.destroy();
  child.stderr?.destroy();
  signal?.throwIfAborted();
  const [out, err] = [stdout(), stderr()];
  return { ...exit, pid, stdout: out.text, stderr: err.text, timedOut, truncated: out.truncated || err.truncated };
}

function collect(stream: Readable | null, maxBytes: number): () => { text: string; truncated: boolean } {
  const chunks: Buffer[] = [];
  let bytes = 0;
  stream?.on("data", (chunk: Buffer) => {
    if (bytes < maxBytes) chunks.push(chunk.subarray(0, maxBytes - bytes));
    bytes += chunk.length;
  });
  return () => ({ text: Buffer.concat(chunks).toString(), truncated: bytes > maxBytes });
}

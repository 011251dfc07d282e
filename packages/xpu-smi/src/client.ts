import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { access, constants, readFile, stat } from "node:fs/promises";
import { delimiter, resolve } from "node:path";
import type { Readable } from "node:stream";
import { checkOptions, demand, isTextList } from "./arguments.js";
import { XpuSmiError } from "./errors.js";

export interface RunOptions {
  /** A path, or a name on `PATH`. `xpu-smi` by default. */
  readonly path?: string;
  /** 30 s by default: one call can take several seconds on a large machine. */
  readonly timeoutMs?: number;
  /** For each stream, 16 MiB by default. Past it the tool is stopped. */
  readonly maxOutputBytes?: number;
  /** By default this process's, without `ZE_AFFINITY_MASK`, which would hide or renumber cards. */
  readonly env?: Record<string, string | undefined>;
  readonly signal?: AbortSignal;
}

export interface Run {
  readonly path: string;
  /** Of the binary, read just before it was started. */
  readonly sha256: string;
  /** Rows of `ps` with this pid are the tool's own. No other mark tells them apart. */
  readonly pid: number;
  readonly stdout: Uint8Array;
  readonly stderr: Uint8Array;
  /** 0 does not mean success, and good output can come with another code. */
  readonly exitCode: number | null;
  readonly exitSignal: string | null;
  readonly timedOut: boolean;
  readonly truncated: boolean;
}

/** A process stuck inside the driver ignores even SIGKILL, and a daemon that it started may hold its pipes. */
const GIVE_UP_MS = 2000;

/** Runs xpu-smi to its end. A crash or a timeout is a result; failing to start, or an abort, throws. */
export async function runXpuSmi(args: readonly string[], options: RunOptions = {}): Promise<Run> {
  demand(isTextList(args), "the arguments", "a list of words");
  checkOptions(options);
  const { timeoutMs = 30_000, maxOutputBytes = 16 * 1024 * 1024, signal } = options;
  const env = options.env ?? { ...process.env, ZE_AFFINITY_MASK: undefined };
  const { path, sha256 } = await identify(options.path ?? "xpu-smi", env.PATH ?? process.env.PATH ?? "");
  signal?.throwIfAborted();

  // 2.x waits on the keyboard if it has one. In a group of its own, a wrapper's children end with it.
  const child = spawn(path, args, { env, stdio: ["ignore", "pipe", "pipe"], detached: true });
  const { pid } = child;
  if (pid === undefined) throw cannotRun(path, await new Promise((found) => child.once("error", found)));

  const finished = new AbortController();
  let [timedOut, truncated] = [false, false];
  let patience: NodeJS.Timeout | undefined;
  const stop = (): void => {
    killGroup(pid);
    patience ??= setTimeout(() => finished.abort(), GIVE_UP_MS);
  };
  const overflow = (): void => {
    truncated = true;
    stop();
  };
  const [stdout, stderr] = [
    collect(child.stdout, maxOutputBytes, overflow),
    collect(child.stderr, maxOutputBytes, overflow),
  ];
  const deadline = setTimeout(
    () => {
      timedOut = patience === undefined;
      stop();
    },
    Math.min(timeoutMs, 2 ** 31 - 1),
  );
  signal?.addEventListener("abort", stop, { signal: finished.signal });
  child.once("exit", stop).once("close", () => finished.abort());

  await new Promise((done) => finished.signal.addEventListener("abort", done));
  clearTimeout(deadline);
  clearTimeout(patience);
  child.stdout.destroy();
  child.stderr.destroy();
  child.unref();
  signal?.throwIfAborted();
  const { exitCode, signalCode: exitSignal } = child;
  return { path, sha256, pid, stdout: stdout(), stderr: stderr(), exitCode, exitSignal, timedOut, truncated };
}

async function identify(program: string, searchPath: string): Promise<{ path: string; sha256: string }> {
  const folders = program.includes("/") ? [""] : searchPath.split(delimiter).filter(Boolean);
  for (const path of folders.map((folder) => resolve(folder, program))) {
    try {
      await access(path, constants.X_OK);
      if (!(await stat(path)).isFile()) continue;
      return {
        path,
        sha256: createHash("sha256")
          .update(await readFile(path))
          .digest("hex"),
      };
    } catch (cause) {
      if (program.includes("/")) throw cannotRun(program, cause);
    }
  }
  throw new XpuSmiError("cannot_run", `cannot run ${program}: no such program`);
}

function cannotRun(program: string, cause: unknown): XpuSmiError {
  return new XpuSmiError("cannot_run", `cannot run ${program}: ${(cause as Error).message}`, { cause });
}

function collect(stream: Readable, maxBytes: number, onOverflow: () => void): () => Uint8Array {
  const chunks: Buffer[] = [];
  let room = maxBytes;
  stream.on("data", (chunk: Buffer) => {
    if (room > 0) chunks.push(chunk.subarray(0, room));
    room -= chunk.length;
    if (room < 0) onOverflow();
  });
  return () => Buffer.concat(chunks);
}

function killGroup(pid: number): void {
  try {
    process.kill(-pid, "SIGKILL");
  } catch {
    // The group is already empty.
  }
}

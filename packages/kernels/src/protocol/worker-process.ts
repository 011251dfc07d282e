import { once } from "node:events";
import type { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, outputRedactor } from "@lanegate/core";
import { type GuardedProcess, type ProcessExit, spawnGuarded } from "@lanegate/host";
import type { WorkerFaultKind } from "@lanegate/schema";
import { KernelError } from "../errors.js";
import { encodeFrame, type Frame, readFrames } from "./frames.js";
import { countOomKills, residentBytes } from "./memory.js";
import { type Misfit, RESULT_SCHEMAS, type ResultOf, replySchema, type Step } from "./messages.js";
import { OutputLog } from "./output-log.js";

/** A worker did not answer as asked. It has been stopped. */
export class WorkerFailure extends KernelError {
  constructor(
    readonly fault: WorkerFaultKind,
    message: string,
    readonly worker: WorkerProcess,
    readonly misfit: Misfit = null,
  ) {
    super("unavailable", "worker_failed", message);
  }

  /** The worker's own words. */
  get reason(): string {
    return this.message.replace(/^failed: /, "");
  }
}

/** The worker's failure that led to this error, if one did. */
export function failureBehind(error: unknown): WorkerFailure | null {
  return error instanceof Error && error.cause instanceof WorkerFailure ? error.cause : null;
}

export interface WorkerOptions {
  readonly argv: readonly string[];
  /** Goes before the command, such as `srun` or a profiler. */
  readonly launcher?: readonly string[];
  /** Added to this process's environment. */
  readonly env?: Readonly<Record<string, string>>;
  readonly cwd?: string;
  /** For one request. */
  readonly timeoutMs: number;
  readonly signal?: AbortSignal;
}

export interface Reply<Steps extends readonly Step[]> {
  readonly results: { [At in keyof Steps]: ResultOf<Steps[At]["do"]> };
  /** Valid until the next request. */
  readonly payload: Buffer;
}

// A crash leaves no core file in the user's folder, and a system out of memory ends the worker, not the coordinator.
const PREAMBLE = 'ulimit -c 0; { echo 1000 > /proc/self/oom_score_adj; } 2> /dev/null; exec "$@" 3>&1';
/** For steps that run nothing of an arm. A scheduler may queue the worker, and a library may be slow to import. */
export const SETUP_TIMEOUT_MS = 600_000;
const DRAIN_MS = 1000;
const EXIT_MS = 5000;
const MEMORY_POLL_MS = 100;
/** A longer timer fires at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;
const MIB = 1024 * 1024;

/** The coordinator's end of one worker. It takes one request at a time. */
export class WorkerProcess {
  /** What the worker and its launcher printed. */
  readonly output: OutputLog;
  /** For one request, unless it has its own. */
  timeoutMs: number;
  /** How much of that came on standard output. */
  stdoutBytes = 0;
  /** The resident memory past which the worker is stopped. */
  memoryLimitBytes = Number.POSITIVE_INFINITY;
  readonly #process: GuardedProcess;
  readonly #options: WorkerOptions;
  readonly #redact: (text: string) => string;
  readonly #stdin: Writable;
  readonly #frames: AsyncGenerator<Frame, void>;
  readonly #oomKillsAtStart = countOomKills();
  readonly #closed: Promise<unknown>;
  #paused = false;

  private constructor(process: GuardedProcess, options: WorkerOptions) {
    const keep = (text: Buffer): void => this.output.add(text);
    this.#process = process;
    this.#options = options;
    this.timeoutMs = options.timeoutMs;
    this.#redact = outputRedactor({ ...globalThis.process.env, ...options.env });
    this.output = new OutputLog(this.#redact);
    // A dead worker shows as the end of its output.
    this.#stdin = (process.child.stdin as Writable).on("error", () => {});
    this.#frames = readFrames(process.child.stdout as Readable, (text) => {
      this.stdoutBytes += text.length;
      keep(text);
    });
    this.#closed = once((process.child.stderr as Readable).on("data", keep), "close").catch(() => {});
  }

  static async start(options: WorkerOptions): Promise<WorkerProcess> {
    const { argv, launcher = [], env, cwd, signal } = options;
    signal?.throwIfAborted();
    const spawnOptions = { env: { ...process.env, ...env }, cwd, stdio: "pipe" } as const;
    return new WorkerProcess(
      await spawnGuarded([...launcher, "/bin/sh", "-c", PREAMBLE, "sh", ...argv], spawnOptions),
      options,
    );
  }

  get isAlive(): boolean {
    const { exitCode, signalCode } = this.#process.child;
    return exitCode === null && signalCode === null;
  }

  residentBytes(): number {
    return residentBytes(this.#process.pid);
  }

  /** Stops all its threads until the next request, those that a kernel or its runtime left spinning too. */
  pause(): void {
    this.#paused = true;
    this.#signal("SIGSTOP");
  }

  /** Sends one request. Throws `WorkerFailure`, or the reason of an abort. */
  async ask<const Steps extends readonly Step[]>(
    steps: Steps,
    payloads: readonly Uint8Array[] = [],
    timeoutMs: number = this.timeoutMs,
  ): Promise<Reply<Steps>> {
    this.#options.signal?.throwIfAborted();
    this.#resume();
    this.#stdin.cork();
    for (const piece of encodeFrame({ steps }, payloads)) this.#stdin.write(piece);
    this.#stdin.uncork();
    try {
      return this.#decode(steps, await this.#nextFrame(timeoutMs));
    } catch (error) {
      await this.#kill();
      this.#options.signal?.throwIfAborted();
      if (error instanceof WorkerFailure) throw error;
      throw new WorkerFailure("protocol", `sent a damaged reply: ${messageOf(error)}`, this);
    }
  }

  /** Ends its input, and waits for it to exit, as a profiler must to write its report. Then nothing of it is left. */
  async close(graceMs: number = EXIT_MS): Promise<ProcessExit> {
    this.#resume();
    this.#stdin.end();
    const drained = this.#frames.next().catch(() => {});
    await within(this.#options.signal?.aborted ? 0 : graceMs, Promise.all([this.#process.exited, drained]));
    return this.#kill();
  }

  async #nextFrame(timeoutMs: number): Promise<Frame> {
    const { signal } = this.#options;
    let interrupt: (reason: unknown) => void = () => {};
    const interrupted = new Promise<never>((_resolve, reject) => {
      interrupt = reject;
    });
    const fail = (fault: WorkerFaultKind, message: string): void => interrupt(new WorkerFailure(fault, message, this));
    const silence = `gave no answer in ${Number((timeoutMs / 1000).toFixed(1))} s (a slow kernel needs a longer \`timeout\`)`;
    const timer = setTimeout(() => fail("hang", silence), Math.min(timeoutMs, MAX_TIMER_MS));
    const poll = setInterval(() => this.#checkMemory(interrupt), MEMORY_POLL_MS);
    signal?.addEventListener("abort", interrupt);
    try {
      const next = await Promise.race([this.#frames.next(), interrupted]);
      this.#checkMemory((failure) => {
        throw failure;
      });
      if (!next.done) return next.value;
      const exit = await Promise.race([this.#process.exited, interrupted]);
      throw new WorkerFailure(...classifyExit(exit, countOomKills() > this.#oomKillsAtStart), this);
    } finally {
      clearTimeout(timer);
      clearInterval(poll);
      signal?.removeEventListener("abort", interrupt);
    }
  }

  #checkMemory(onExcess: (failure: WorkerFailure) => void): void {
    const [usedMib, limitMib] = [Math.round(this.residentBytes() / MIB), Math.round(this.memoryLimitBytes / MIB)];
    if (usedMib <= limitMib) return;
    onExcess(new WorkerFailure("memory", `took ${usedMib} MiB of memory, past its limit of ${limitMib} MiB`, this));
  }

  #decode<Steps extends readonly Step[]>(steps: Steps, { header, payload }: Frame): Reply<Steps> {
    const { results, error, misfit } = replySchema.parse(header);
    if (error !== undefined) throw new WorkerFailure("error", `failed: ${this.#redact(error)}`, this, misfit);
    const parsed = steps.map((step, at) => RESULT_SCHEMAS[step.do].parse(results[at]));
    return { results: parsed as Reply<Steps>["results"], payload };
  }

  #resume(): void {
    if (this.#paused) this.#signal("SIGCONT");
    this.#paused = false;
  }

  #signal(signal: NodeJS.Signals): void {
    try {
      if (this.isAlive) process.kill(-this.#process.pid, signal);
    } catch {
      // It has just ended, which the next request will show.
    }
  }

  async #kill(): Promise<ProcessExit> {
    const exit = await this.#process.stop(DRAIN_MS);
    await within(DRAIN_MS, this.#closed);
    for (const stream of this.#process.child.stdio) stream?.destroy();
    return exit;
  }
}

function within(ms: number, work: Promise<unknown>): Promise<unknown> {
  const done = new AbortController();
  return Promise.race([work, sleep(ms, undefined, { signal: done.signal })]).finally(() => done.abort());
}

/** These come from an operator or a scheduler, not from a kernel. */
const OUTSIDE_SIGNALS = ["SIGTERM", "SIGINT", "SIGHUP", "SIGKILL"];

function classifyExit({ code, signal }: ProcessExit, outOfMemory: boolean): [WorkerFaultKind, string] {
  if (signal === null) return ["crash", `exited with status ${code}`];
  if (signal === "SIGKILL" && outOfMemory) return ["memory", "was killed by the system, which had run out of memory"];
  if (OUTSIDE_SIGNALS.includes(signal)) return ["stopped", `was stopped from outside by ${signal}`];
  return ["crash", `crashed with ${signal}`];
}

import { freemem } from "node:os";
import type { KernelDevice, LaunchMode, TensorSpec } from "@lanegate/schema";
import { sha256 } from "@lanegate/schema/host";
import { sum } from "@lanegate/schema/stats";
import { KernelError } from "../errors.js";
import type { Lane, Placement } from "../lane/lane.js";
import type { Step, StepOf } from "../protocol/messages.js";
import { SETUP_TIMEOUT_MS, WorkerProcess } from "../protocol/worker-process.js";
import { dataOf } from "../workload/tensors.js";
import type { Tensors } from "../workload/workload.js";
import { GUARD_BYTE, layOut, type Slot } from "./layout.js";

export interface SessionOptions {
  /** Goes between the campaign's launcher and the worker, such as a profiler. */
  readonly launcher?: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
  readonly timeoutMs?: number;
  /** Given all that the worker and its launchers print. */
  readonly onOutput?: (text: Buffer) => void;
}

export interface Turn {
  /** Steps to take first. */
  readonly before?: readonly Step[];
  readonly calls: readonly number[];
  readonly cycles: number;
  readonly mode: LaunchMode;
  /** The byte that fills the outputs just before the calls. */
  readonly poison: number;
  /** Whether to empty the cache just before the calls. */
  readonly cold?: boolean;
}

/** What the buffers held after a turn. */
export interface Sighting {
  readonly elapsedMs: number;
  /** For each set of buffers. */
  readonly outputs: Tensors[];
  /** Each set's inputs in turn. */
  readonly inputs: { name: string; sha256: string }[];
  readonly damagedGuards: string[];
}

/** Buffers are replaced while the old ones live, and their contents pass through the host. */
const COPIES_OF_BUFFERS = 4;
const RUNTIME_BYTES = 256 * 1024 * 1024;
/** A turn may take this many times what the arm's own earlier calls predict before it counts as hung. */
const PATIENCE = 5;

/** One arm in its worker on one card, with poisoned outputs and guard bands around every tensor. */
export class ArmSession {
  device: KernelDevice | null = null;
  loadingBegun = false;
  loaded: Record<string, string> | null = null;
  #slots: Slot[] = [];
  #sets = 0;
  #idleBytes = 0;
  #allowanceBytes: number | undefined;
  #stdoutBytesAtLoad = 0;
  #msPerCall = 0;

  private constructor(
    readonly worker: WorkerProcess,
    readonly placement: Placement,
    readonly lane: Lane,
    readonly timeoutMs: number,
  ) {}

  /** Starts the worker and opens its card. */
  static async start(placement: Placement, lane: Lane, options: SessionOptions = {}): Promise<ArmSession> {
    const session = await ArmSession.spawn(placement, lane, options);
    await session.open();
    return session;
  }

  /** For a caller that wants the worker's output even if the card cannot be opened. */
  static async spawn(placement: Placement, lane: Lane, options: SessionOptions = {}): Promise<ArmSession> {
    const { launcher, timeout_ms } = lane.plan.workers;
    const { timeoutMs = timeout_ms } = options;
    const worker = await WorkerProcess.start({
      argv: placement.card.argv,
      launcher: [...launcher, ...(options.launcher ?? [])],
      env: { ...placement.env, ...placement.card.env, ...options.env },
      cwd: lane.options.baseDir,
      signal: lane.options.signal,
      timeoutMs,
    });
    if (options.onOutput) worker.output.listen(options.onOutput);
    return new ArmSession(worker, placement, lane, timeoutMs);
  }

  /** The calls of one cycle on the buffers that are staged. */
  get cycle(): number[] {
    return Array.from({ length: this.lane.plan.timing.calls }, (_, call) => call % this.#sets);
  }

  /** What was printed on standard output since the arm was loaded. */
  get stdoutBytes(): number {
    return this.loaded === null ? 0 : this.worker.stdoutBytes - this.#stdoutBytesAtLoad;
  }

  async open(): Promise<void> {
    const { results } = await this.worker.ask([{ do: "open", card: this.placement.card.open }], [], SETUP_TIMEOUT_MS);
    this.device = results[0].device;
    this.#idleBytes = this.worker.residentBytes();
    this.#limitMemory();
  }

  /** From here on the arm's own code runs. */
  async load(): Promise<void> {
    const { build, code } = this.placement;
    this.loadingBegun = true;
    const { results } = await this.worker.ask([{ do: "load", arm: build.load, bytes: code.length }], [code]);
    this.loaded = results[0].loaded;
    this.#stdoutBytesAtLoad = this.worker.stdoutBytes;
  }

  /** Puts each set of inputs into buffers in new memory. Call number `n` then works on set `n`. */
  async stage(sets: readonly Tensors[], before: readonly Step[] = []): Promise<void> {
    this.#sets = sets.length;
    this.#slots = layOut(this.lane.workload.tensors, sets.length);
    this.#limitMemory();
    const guards = this.#slots.flatMap((slot) => [slot.before, slot.after]);
    await this.worker.ask([
      ...before,
      { do: "alloc", sizes: this.#slots.map((slot) => slot.bufferBytes) },
      ...guards.map((range) => ({ do: "fill" as const, ...range, value: GUARD_BYTE })),
      {
        do: "bind",
        calls: sets.map((_, set) => this.#slots.filter((slot) => slot.set === set).map(({ view }) => view)),
      },
    ]);
    await this.write(sets);
  }

  /** Gives the same buffers new contents. */
  async write(sets: readonly Tensors[]): Promise<void> {
    const inputs = this.#withRole("input");
    const payloads = inputs.map(({ set, view }) => dataOf(sets[set] ?? {}, view));
    await this.worker.ask(
      inputs.map(({ data }) => ({ do: "write" as const, ...data })),
      payloads,
    );
  }

  /** Poisons the outputs, makes the calls, and looks at every buffer. One request, so nothing comes between. */
  async take({ before = [], calls, cycles, mode, poison, cold }: Turn): Promise<Sighting> {
    const [outputs, inputs] = [this.#withRole("output"), this.#withRole("input")];
    const guards = this.#slots.flatMap((slot) => (["before", "after"] as const).map((side) => ({ slot, side })));
    const preparation: Step[] = [
      ...before,
      ...outputs.map(({ data }) => ({ do: "fill" as const, ...data, value: poison })),
      ...(cold ? [{ do: "evict" as const }] : []),
    ];
    const steps: Step[] = [
      ...preparation,
      { do: "run", calls: [...calls], cycles, mode },
      ...outputs.map(({ data }) => ({ do: "read" as const, ...data })),
      ...[...inputs.map(({ data }) => data), ...guards.map(({ slot, side }) => slot[side])].map((range) => ({
        do: "digest" as const,
        ...range,
      })),
    ];
    const callCount = sum(steps.filter(isRun).map((run) => run.calls.length * run.cycles));
    const { results, payload } = await this.worker.ask(
      steps,
      [],
      this.timeoutMs + PATIENCE * callCount * this.#msPerCall,
    );
    const [elapsedMs = 0] = results
      .slice(preparation.length)
      .flatMap((each) => ("elapsed_ms" in each ? [Number(each.elapsed_ms)] : []));
    const digests = results.flatMap((each) => ("sha256" in each ? [String(each.sha256)] : []));
    this.#msPerCall = elapsedMs / (calls.length * cycles);
    const damaged = guards.filter(({ slot }, at) => digests[inputs.length + at] !== guardSha256(slot.before.bytes));
    return {
      elapsedMs,
      outputs: splitOutputs(outputs, this.#sets, payload),
      inputs: inputs.map(({ view }, at) => ({ name: view.name, sha256: digests[at] as string })),
      damagedGuards: [...new Set(damaged.map(({ slot, side }) => `${side} ${slot.view.name}`))],
    };
  }

  /** `graceMs` is how long the worker may take to exit by itself. */
  async close(graceMs?: number): Promise<void> {
    await this.worker.close(graceMs);
  }

  #withRole(role: TensorSpec["role"]): Slot[] {
    return this.#slots.filter(({ view }) => view.role === role);
  }

  #limitMemory(): void {
    const free = Math.min(freemem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
    const buffers = COPIES_OF_BUFFERS * sum(this.#slots.map((slot) => slot.bufferBytes));
    this.#allowanceBytes ??= this.lane.plan.workers.memory_limit_bytes ?? free / 2;
    this.worker.memoryLimitBytes = this.#idleBytes + RUNTIME_BYTES + buffers + this.#allowanceBytes;
  }
}

function isRun(step: Step): step is StepOf<"run"> {
  return step.do === "run";
}

const guardDigests = new Map<number, string>();

function guardSha256(bytes: number): string {
  const digest = guardDigests.get(bytes) ?? sha256(Buffer.alloc(bytes, GUARD_BYTE));
  guardDigests.set(bytes, digest);
  return digest;
}

function splitOutputs(slots: readonly Slot[], sets: number, payload: Buffer): Tensors[] {
  const outputs = Array.from({ length: sets }, (): Record<string, Uint8Array> => ({}));
  let end = 0;
  for (const { set, view, data } of slots) {
    end += data.bytes;
    // Copied, so that each starts where a typed array may.
    Object.assign(outputs[set] ?? {}, { [view.name]: new Uint8Array(payload.subarray(end - data.bytes, end)) });
  }
  if (end === payload.length) return outputs;
  throw new KernelError("unavailable", "worker_failed", `a worker sent ${payload.length} bytes of output, not ${end}`);
}

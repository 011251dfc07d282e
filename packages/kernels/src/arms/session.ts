import { freemem } from "node:os";
import { sum } from "@lanegate/core/stats";
import type { ArmRole, KernelDevice, LaunchMode } from "@lanegate/schema";
import { STRANGER } from "../judge/identity.js";
import type { CaseLane, Lane, Placement } from "../lane/lane.js";
import type { ResultOf, Step, StepOf } from "../protocol/messages.js";
import { SETUP_TIMEOUT_MS, type WorkerProcess } from "../protocol/worker-process.js";
import type { Courier, Examiner, Sample } from "../workload/examiner.js";
import { Buffers, type Fence, type Inspection } from "./buffers.js";
import { LibraryWatch } from "./libraries/watch.js";
import { Workshop } from "./workshop.js";

export interface SessionOptions {
  /** Goes between the campaign's launcher and the worker, such as a profiler. */
  readonly launcher?: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
  readonly timeoutMs?: number;
}

export interface Turn {
  /** Steps to take first. */
  readonly before?: readonly Step[];
  readonly calls: readonly number[];
  readonly cycles: number;
  readonly mode: LaunchMode;
  /** New inputs for every set, written after `before`. */
  readonly samples?: readonly Sample[];
  /** The byte that then fills the outputs; `null` leaves them as they are. */
  readonly poison: number | null;
  /** The last steps before the calls. */
  readonly lead?: readonly Step[];
  readonly strided?: StepOf<"run">["strided"];
  /** Whether to empty the cache just before the calls. */
  readonly cold?: boolean;
  /** Nobody will look at its outputs. Those of an arm's latest two other turns stay valid. */
  readonly unseen?: boolean;
}

/** What the buffers held after a turn. */
export interface Sighting {
  readonly elapsedMs: number;
  /** Only the examiner can read them. */
  readonly outputs: unknown;
  /** What the arm raised on strided inputs. */
  readonly refusal?: string;
  inspection?: Inspection;
}

/** The case that an arm is working on. */
interface Duty {
  readonly role: ArmRole;
  readonly lane: CaseLane;
  readonly examiner: Examiner;
}

/** Buffers are replaced while the old ones live, and their contents pass through the host. */
const COPIES_OF_BUFFERS = 4;
const RUNTIME_BYTES = 256 * 1024 * 1024;
/** A turn may take this many times what the arm's own earlier calls predict before it counts as hung. */
const PATIENCE = 5;
/** What PyTorch's allocators promise. */
const ALIGNMENT_BYTES = { cpu: 64, gpu: 512 };

/** One arm in its worker on one card, with poisoned outputs and guard bands around every tensor. */
export class ArmSession {
  device: KernelDevice | null = null;
  loadingBegun = false;
  /** In its latest turn. */
  msPerCall = 0;
  loaded: Record<string, string> | null = null;
  #buffers = new Buffers([], 0);
  #duty: Duty | undefined;
  #courier: Courier | undefined;
  #mostBytes = 0;
  #idleBytes = 0;
  #libraries: LibraryWatch | undefined;
  #allowanceBytes: number | undefined;
  #stdoutBytesAtLoad = 0;

  private constructor(
    readonly worker: WorkerProcess,
    readonly placement: Placement,
    readonly lane: Lane,
    readonly timeoutMs: number,
  ) {}

  /** Starts the worker. `open` is a step of its own, so that its output is at hand if the card cannot be opened. */
  static async spawn(placement: Placement, lane: Lane, options: SessionOptions = {}): Promise<ArmSession> {
    const { launcher, timeout_ms } = lane.plan.workers;
    const { timeoutMs = timeout_ms } = options;
    const worker = await (lane.options.workshop ?? new Workshop()).worker(placement.card, {
      launcher: [...launcher, ...(options.launcher ?? [])],
      env: { ...placement.env, ...options.env },
      cwd: lane.options.baseDir,
      signal: lane.options.signal,
      timeoutMs,
    });
    return new ArmSession(worker, placement, lane, timeoutMs);
  }

  /** What `stage` then works on. */
  assign(duty: Duty): void {
    this.#duty = duty;
  }

  /** The calls of one cycle on the buffers that are staged. */
  get cycle(): number[] {
    return Array.from({ length: need(this.#duty).lane.plan.timing.calls }, (_, call) => call % this.#buffers.sets);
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
    this.#libraries = await LibraryWatch.begin(this.worker);
    this.loadingBegun = true;
    const { results } = await this.worker.ask([{ do: "load", arm: build.load, bytes: code.length }], [code]);
    this.loaded = results[0].loaded;
    this.#stdoutBytesAtLoad = this.worker.stdoutBytes;
    await this.checkLibraries();
  }

  /** A library that was not hashed counts as other code in a frozen lane. Elsewhere it is only a warning of that. */
  async checkLibraries(): Promise<void> {
    const { build, env } = this.placement;
    const around = { baseDir: this.lane.options.baseDir, env: { ...process.env, ...env } };
    for (const [path, sha256] of (await this.#libraries?.newStrangers(build, around)) ?? []) {
      const warning = `warning: ${path} is loaded but not hashed, which a campaign refuses: list it in the arm's \`sources\`\n`;
      if (this.lane.frozen) this.loaded = { ...this.loaded, [STRANGER + path]: sha256 };
      else this.worker.output.add(Buffer.from(warning));
    }
  }

  /** Puts each set of inputs into buffers in new memory. Call number `n` then works on set `n`. Tells whether they are fenced. */
  async stage(samples: readonly Sample[], before: readonly Step[] = [], side?: Fence["side"]): Promise<boolean> {
    const { role, lane, examiner } = need(this.#duty);
    const fence = side && { side, alignment: ALIGNMENT_BYTES[this.placement.build.device.kind] };
    this.#buffers = new Buffers(lane.workload.tensors, samples.length, fence);
    this.#mostBytes = Math.max(this.#mostBytes, this.#buffers.bytes);
    this.#limitMemory();
    const { results } = await this.worker.ask([...before, ...this.#buffers.allocating(lane.workload.setting)]);
    this.#courier = await examiner.courier(role, this.worker, this.#buffers);
    await this.write(samples);
    return (results[before.length] as ResultOf<"alloc">).fenced ?? false;
  }

  /** Gives the same buffers new contents: all, or only some sets. */
  async write(samples: readonly Sample[], only?: readonly number[]): Promise<void> {
    await this.worker.ask(...(await need(this.#courier).writing(samples, only)));
  }

  /** Poisons the outputs, makes the calls and reads the outputs. It is one request, so nothing comes between. */
  async take(turn: Turn): Promise<Sighting> {
    const { before = [], samples, lead = [], calls, cycles, mode, strided, poison, cold, unseen } = turn;
    const [writing = [], payloads = []] = samples ? await need(this.#courier).writing(samples) : [];
    const [reading, outputsIn] = need(this.#courier).reading(!unseen);
    const preparation: Step[] = [
      ...before,
      ...writing,
      ...(poison === null ? [] : this.#buffers.poisoning(poison)),
      ...lead,
      ...(cold ? [{ do: "evict" as const }] : []),
    ];
    const steps: Step[] = [...preparation, { do: "run", calls: [...calls], cycles, mode, strided }, ...reading];
    const callCount = sum(steps.map((step) => (step.do === "run" ? step.calls.length * step.cycles : 0)));
    const reply = await this.worker.ask(steps, payloads, this.timeoutMs + PATIENCE * callCount * this.msPerCall);
    const { elapsed_ms: elapsedMs, refusal } = reply.results[preparation.length] as ResultOf<"run">;
    this.msPerCall = elapsedMs / (calls.length * cycles);
    return { elapsedMs, refusal, outputs: outputsIn(reply.payload) };
  }

  /** Hashes the inputs and the guard bands of these sets, given in rising order, where they lie. */
  async inspect(sets: readonly number[]): Promise<Inspection> {
    const [steps, read] = this.#buffers.inspecting(sets, need(this.#courier).folds);
    return read((await this.worker.ask(steps)).results.map(({ sha256 }) => sha256));
  }

  /** `graceMs` is how long the worker may take to exit by itself. */
  async close(graceMs?: number): Promise<void> {
    await this.worker.close(graceMs);
  }

  #limitMemory(): void {
    const free = Math.min(freemem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
    const buffers = COPIES_OF_BUFFERS * this.#mostBytes;
    this.#allowanceBytes ??= this.lane.plan.workers.memory_limit_bytes ?? free / 2;
    this.worker.memoryLimitBytes = this.#idleBytes + RUNTIME_BYTES + buffers + this.#allowanceBytes;
  }
}

function need<Part>(part: Part | undefined): Part {
  if (part === undefined) throw new Error("the arm has no case, or no buffers yet");
  return part;
}

import { sum } from "@lanegate/core/stats";
import { sha256 } from "@lanegate/host";
import type { TensorSpec } from "@lanegate/schema";
import { KernelError } from "../errors.js";
import type { Setting, Step, StepOf, View } from "../protocol/messages.js";
import type { Tensors } from "../workload/tensors.js";
import { bytesOf, dataOf, inWholePages } from "../workload/tensors.js";

/** As a float of any width it is large and finite, so a kernel that reads past a tensor gets a wrong sum. */
const GUARD_BYTE = 0xcb;

/** An output left unwritten cannot equal both. Neither is a NaN, which would equal any NaN. */
export const POISON_BYTES = [0x5a, 0xa5] as const;

const MAX_GUARD_BYTES = 64 * 1024;
const SIDES = ["before", "after"] as const;

type Range = Readonly<Record<"buffer" | "offset" | "bytes", number>>;

/** One tensor in a buffer of its own, with a guard band touching each end. */
interface Slot extends Readonly<Record<"before" | "data" | "after", Range>> {
  readonly set: number;
  readonly view: View;
}

/** The state of all that a kernel must leave alone. */
export interface Inspection {
  /** Each set's inputs in turn. */
  readonly inputs: { name: string; sha256: string }[];
  readonly damagedGuards: string[];
}

/** Unreadable memory in place of the guard bands. A tensor starts at a multiple of `alignment`, as an allocator has it. */
export interface Fence {
  readonly side: (typeof SIDES)[number];
  readonly alignment: number;
}

/** Sets of an operation's tensors in a worker, and the steps that make, fill and read them. */
export class Buffers {
  readonly #slots: Slot[];
  readonly #inputs: Slot[];
  readonly #outputs: Slot[];
  readonly #guards: { set: number; name: string; range: Range }[];
  readonly #settled = new Set<Slot>();

  constructor(
    tensors: readonly TensorSpec[],
    readonly sets: number,
    private readonly fence?: Fence,
  ) {
    this.#slots = Array.from({ length: sets * tensors.length }, (_, buffer) =>
      slotOf(tensors[buffer % tensors.length] as TensorSpec, Math.floor(buffer / tensors.length), buffer, fence),
    );
    this.#inputs = this.#slots.filter(({ view }) => view.role === "input");
    this.#outputs = this.#slots.filter(({ view }) => view.role === "output");
    this.#guards = this.#slots.flatMap((slot) =>
      (fence ? [] : SIDES).map((side) => ({ set: slot.set, name: `${side} ${slot.view.name}`, range: slot[side] })),
    );
  }

  get bytes(): number {
    return sum(this.#slots.map(sizeOf));
  }

  /** Call number `n` then works on set `n`. */
  allocating(setting: Setting): [StepOf<"alloc">, ...Step[]] {
    const calls = Array.from({ length: this.sets }, (): View[] => []);
    for (const { set, view } of this.#slots) calls[set]?.push(view);
    return [
      { do: "alloc", sizes: this.#slots.map(sizeOf), fence: this.fence?.side },
      ...this.#guards.map(({ range }): Step => ({ do: "fill", ...range, value: GUARD_BYTE })),
      { do: "bind", calls, setting },
    ];
  }

  /** For each set, where its inputs or its outputs are. */
  ranges(role: TensorSpec["role"]): { constant: boolean; data: Range }[][] {
    return Array.from({ length: this.sets }, (_, set) =>
      this.#slots
        .filter((slot) => slot.set === set && slot.view.role === role)
        .map(({ view, data }) => ({ constant: view.constant ?? false, data })),
    );
  }

  /** A constant or a weight is written once, so that what an arm made of it stays good. */
  writing(sets: readonly Tensors[], only?: readonly number[], weights: readonly string[] = []): [Step[], Uint8Array[]] {
    const inputs = this.#inputs.filter((slot) => (only?.includes(slot.set) ?? true) && !this.#settled.has(slot));
    for (const slot of inputs) if (slot.view.constant || weights.includes(slot.view.name)) this.#settled.add(slot);
    const steps = inputs.map(({ data }): Step => ({ do: "write", ...data }));
    return [steps, inputs.map(({ set, view }) => dataOf(sets[set] ?? {}, view))];
  }

  poisoning(value: number): Step[] {
    return this.#outputs.map(({ data }) => ({ do: "fill", ...data, value }));
  }

  reading(): Step[] {
    return this.#outputs.map(({ data }) => ({ do: "read", ...data }));
  }

  /** Copies each set's outputs from the reply to `reading`. */
  outputsIn(payload: Buffer): Tensors[] {
    const outputs = Array.from({ length: this.sets }, (): Record<string, Uint8Array> => ({}));
    let end = 0;
    for (const { set, view, data } of this.#outputs) {
      end += data.bytes;
      Object.assign(outputs[set] ?? {}, { [view.name]: new Uint8Array(payload.subarray(end - data.bytes, end)) });
    }
    if (end === payload.length) return outputs;
    throw new KernelError(
      "unavailable",
      "worker_failed",
      `a worker sent ${payload.length} bytes of output, not ${end}`,
    );
  }

  /** The steps, and how to read their digests. */
  inspecting(
    sets: readonly number[],
    folded: boolean,
  ): [StepOf<"digest">[], (digests: readonly string[]) => Inspection] {
    const inputs = this.#inputs.filter(({ set }) => sets.includes(set));
    const guards = this.#guards.filter(({ set }) => sets.includes(set));
    const ranges = [...inputs.map(({ data }) => ({ ...data, folded })), ...guards.map(({ range }) => range)];
    const read = (digests: readonly string[]): Inspection => {
      const damaged = guards.filter(({ range }, at) => digests[inputs.length + at] !== guardSha256(range.bytes));
      return {
        inputs: inputs.map(({ view }, at) => ({ name: view.name, sha256: digests[at] as string })),
        damagedGuards: [...new Set(damaged.map(({ name }) => name))],
      };
    };
    return [ranges.map((range) => ({ do: "digest", ...range })), read];
  }
}

/** A band is a row wide, so that row -1 and one row too many both fall inside. */
function slotOf(spec: TensorSpec, set: number, buffer: number, fence?: Fence): Slot {
  const bytes = bytesOf(spec);
  const rowBytes = bytesOf({ dtype: spec.dtype, shape: spec.shape.slice(-1) });
  const band = fence ? 0 : Math.min(MAX_GUARD_BYTES, inWholePages(rowBytes));
  const tail = fence ? Math.max(1, Math.ceil(bytes / fence.alignment)) * fence.alignment - bytes : band;
  return {
    set,
    view: { ...spec, buffer, offset: band },
    before: { buffer, offset: 0, bytes: band },
    data: { buffer, offset: band, bytes },
    after: { buffer, offset: band + bytes, bytes: tail },
  };
}

function sizeOf({ after }: Slot): number {
  return after.offset + after.bytes;
}

const guardDigests = new Map<number, string>();

function guardSha256(bytes: number): string {
  const digest = guardDigests.get(bytes) ?? sha256(Buffer.alloc(bytes, GUARD_BYTE));
  guardDigests.set(bytes, digest);
  return digest;
}

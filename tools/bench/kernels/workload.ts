import { DEFAULT_SCALE, realisticInputs } from "@lanegate/fixtures";
import type { Device, DeviceBuffer, KernelArgument } from "@lanegate/native";
import type { Case } from "./cases.js";

/** Normal values, repeated to any length, so that gigabytes of equal inputs reach two processes quickly. */
const POOL = realisticInputs({ tokens: 131, topk: 10, hidden: 3072 }).rows;

export interface Workload {
  /** For each call, the arguments of the case's kernel. */
  readonly calls: readonly (readonly KernelArgument[])[];
  /** The last call's output. */
  output(): Uint16Array;
  /** Overwrites that output. */
  poison(): void;
  release(): void;
}

/** What a case's inputs are made of, here and in the peers. */
type Inputs = Readonly<{ pool: Uint16Array; weights: Float32Array; routes: Int32Array }>;

export function inputsOf(spec: Case): Inputs {
  const { weights } = realisticInputs({ tokens: spec.calls * spec.tokens, topk: spec.topk, hidden: 1 });
  return { pool: POOL, weights, routes: routeMaps(spec) };
}

/** Puts a case's inputs on the device. */
export function createWorkload(device: Device, spec: Case, { pool, weights, routes }: Inputs): Workload {
  const { tokens, topk, hidden, calls } = spec;
  const buffers: DeviceBuffer[] = [];
  const allocate = (bytes: number): DeviceBuffer => buffers[buffers.push(device.allocate(bytes)) - 1] as DeviceBuffer;
  const tiled = (values: number): DeviceBuffer[] => {
    const whole = allocate(2 * values * calls);
    for (let at = 0; at < whole.byteLength; at += pool.byteLength) {
      const bytes = Math.min(pool.byteLength, whole.byteLength - at);
      whole.slice(at, bytes).upload(pool.subarray(0, bytes / 2));
    }
    return Array.from({ length: calls }, (_, call) => whole.slice(2 * values * call, 2 * values));
  };
  const slotsOf = (all: Float32Array | Int32Array, call: number): DeviceBuffer => {
    const buffer = allocate(4 * tokens * topk);
    buffer.upload(all.subarray(call * tokens * topk, (call + 1) * tokens * topk));
    return buffer;
  };

  const outs = tiled(tokens * hidden);
  const shared = spec.op === "gather" ? [] : tiled(tokens * hidden);
  return {
    calls: tiled(tokens * topk * hidden).map((rows, call) => [
      outs[call] as DeviceBuffer,
      rows,
      slotsOf(weights, call),
      slotsOf(routes, call),
      ...(shared[call] ? [shared[call], { f32: DEFAULT_SCALE }] : []),
      ...[tokens, topk, hidden].map((i32) => ({ i32 })),
    ]),
    output: () => (outs.at(-1) as DeviceBuffer).download(new Uint16Array(tokens * hidden)),
    poison: () => outs.at(-1)?.fill(0xffff),
    release: () => {
      for (const buffer of buffers) buffer.release();
    },
  };
}

function routeMaps({ tokens, topk, calls, map }: Case): Int32Array {
  const slots = tokens * topk;
  const routes = Int32Array.from({ length: calls * slots }, (_, at) => at % slots);
  if (map === "canonical") return routes;
  let state = 1;
  for (let at = 0; at < routes.length; at++) {
    state = (state * 48271) % (2 ** 31 - 1);
    const other = at - (state % ((at % slots) + 1));
    [routes[at], routes[other]] = [routes[other] as number, routes[at] as number];
  }
  return routes;
}

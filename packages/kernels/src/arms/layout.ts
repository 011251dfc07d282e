import type { TensorSpec } from "@lanegate/schema";
import type { View } from "../protocol/messages.js";
import { bytesOf } from "../workload/tensors.js";

/** As a float of any width it is large and finite, so a kernel that reads past a tensor gets a wrong sum. */
export const GUARD_BYTE = 0xcb;

/** An output left unwritten cannot equal both. Neither is a NaN, which would equal any NaN. */
export const POISON_BYTES = [0x5a, 0xa5] as const;

const PAGE_BYTES = 4096;
const MAX_GUARD_BYTES = 64 * 1024;

type Range = Readonly<Record<"buffer" | "offset" | "bytes", number>>;

/** One tensor in a buffer of its own, with a guard band touching each end. */
export interface Slot {
  readonly set: number;
  readonly view: View;
  readonly bufferBytes: number;
  readonly before: Range;
  readonly data: Range;
  readonly after: Range;
}

/** In the order of their buffers. A band is a row wide, so that row -1 and one row too many both fall inside. */
export function layOut(tensors: readonly TensorSpec[], sets: number): Slot[] {
  return Array.from({ length: sets * tensors.length }, (_, buffer) => {
    const spec = tensors[buffer % tensors.length] as TensorSpec;
    const bytes = bytesOf(spec);
    const rowPages = Math.ceil(bytesOf({ ...spec, shape: spec.shape.slice(-1) }) / PAGE_BYTES);
    const band = Math.min(MAX_GUARD_BYTES, Math.max(1, rowPages) * PAGE_BYTES);
    return {
      set: Math.floor(buffer / tensors.length),
      view: { ...spec, buffer, offset: band },
      bufferBytes: bytes + 2 * band,
      before: { buffer, offset: 0, bytes: band },
      data: { buffer, offset: band, bytes },
      after: { buffer, offset: band + bytes, bytes: band },
    };
  });
}

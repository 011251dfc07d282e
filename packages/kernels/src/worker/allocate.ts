import type { Device, DeviceBuffer } from "@lanegate/native";
import { sum } from "@lanegate/schema/stats";

const PAGE_BYTES = 4096;

export interface Allocation {
  readonly buffers: readonly DeviceBuffer[];
  release(): void;
}

/**
 * A buffer for each size. On CUDA they are parts of one block: its allocator fits small buffers into the holes that
 * earlier ones left, so each renewal would scatter them more and slow the kernel. OpenCL limits the size of a block.
 */
export function allocateAll(device: Pick<Device, "allocate" | "info">, sizes: readonly number[]): Allocation {
  if (device.info.backend !== "cuda" || sizes.length === 0) {
    const buffers = sizes.map((bytes) => device.allocate(bytes));
    return {
      buffers,
      release() {
        for (const buffer of buffers) buffer.release();
      },
    };
  }
  const roomFor = (bytes: number): number => Math.ceil(bytes / PAGE_BYTES) * PAGE_BYTES;
  const block = device.allocate(sum(sizes.map(roomFor)));
  let end = 0;
  const buffers = sizes.map((bytes) => {
    const buffer = block.slice(end, bytes);
    end += roomFor(bytes);
    return buffer;
  });
  return { buffers, release: () => block.release() };
}

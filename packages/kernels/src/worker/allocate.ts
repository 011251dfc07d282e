import { sum } from "@lanegate/core/stats";
import type { Device, DeviceBuffer } from "@lanegate/native";
import { inWholePages } from "../workload/tensors.js";

export interface Allocation {
  readonly buffers: readonly DeviceBuffer[];
  release(): void;
}

/**
 * A buffer for each size. On CUDA they are parts of one block: its allocator fits small buffers into the holes that
 * earlier ones left, so each renewal would scatter them more and slow the kernel. OpenCL limits the size of a block.
 */
export function allocateAll(
  device: Pick<Device, "allocate" | "info">,
  sizes: readonly number[],
  fence?: "before" | "after",
): Allocation {
  if (device.info.backend !== "cuda" || sizes.length === 0 || fence) {
    const buffers = sizes.map((bytes) => device.allocate(bytes, { fence }));
    return {
      buffers,
      release() {
        for (const buffer of buffers) buffer.release();
      },
    };
  }
  const block = device.allocate(sum(sizes.map(inWholePages)));
  let end = 0;
  const buffers = sizes.map((bytes) => {
    const buffer = block.slice(end, bytes);
    end += inWholePages(bytes);
    return buffer;
  });
  return { buffers, release: () => block.release() };
}

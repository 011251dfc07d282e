import type { BuiltinKernel } from "./types.js";

const FIXED = { cpu: {}, cuda: {}, opencl: {} };

const TUNABLE = {
  cpu: { vector_bits: [128, 256, 512], prefetch_bytes: [0, 512, 1024, 2048] },
  cuda: {
    columns: [1, 2, 4, 8],
    threads: [64, 128, 256],
    dependent: [0, 1],
    early_start: [0, 1],
    guess_canonical: [0, 1],
  },
  opencl: { columns: [1, 2, 4, 8], threads: [32, 64, 128, 256] },
};

/** Reading it loads no addon. */
export const BUILTIN_KERNELS: readonly BuiltinKernel[] = [
  {
    name: "control",
    op: "gather",
    description: "The incumbent: one group of 256 items per token, 8 columns an item",
    canonicalOnly: false,
    parameters: FIXED,
  },
  {
    name: "sharded",
    op: "gather",
    description: "One group of 64 items for each 512 columns of a token",
    canonicalOnly: true,
    parameters: FIXED,
  },
  {
    name: "tuned",
    op: "gather",
    description: "The fastest gather, with its geometry chosen for the shape",
    canonicalOnly: false,
    parameters: TUNABLE,
  },
  {
    name: "finalize",
    op: "gather-finalize",
    description: "The control's shape with scale-add fused",
    canonicalOnly: true,
    parameters: FIXED,
  },
  {
    name: "tuned-finalize",
    op: "gather-finalize",
    description: "The tuned gather with scale-add fused",
    canonicalOnly: false,
    parameters: TUNABLE,
  },
  {
    name: "scale-add",
    op: "scale-add",
    description: "The second launch of an unfused finalize",
    canonicalOnly: false,
    parameters: FIXED,
  },
];

import type { GatherShape } from "@lanegate/native";

export interface Case extends GatherShape {
  readonly name: string;
  /** Which table it belongs to. */
  readonly group: "laguna" | "shapes" | "cpu";
  readonly op: "gather" | "gather-finalize";
  readonly map: "canonical" | "permuted";
  /** Calls in a cycle, each on inputs of its own. */
  readonly calls: number;
  /** Copies of those inputs, which the rounds take in turn: where buffers lie decides how many stay in the cache. */
  readonly placements: number;
  /** CPU threads, for every arm. */
  readonly threads: number | null;
}

const LAYERS = 47;
const CYCLE_BYTES = 2 ** 30;

function gpuCase(name: string, tokens: number, topk: number, hidden: number, map: Case["map"]): Case {
  const calls = Math.max(2, Math.min(LAYERS, Math.floor(CYCLE_BYTES / (2 * tokens * topk * hidden))));
  return { name, group: "shapes", op: "gather", tokens, topk, hidden, map, calls, placements: 1, threads: null };
}

const LAGUNA = { ...gpuCase("gather", 8, 10, 3072, "canonical"), group: "laguna", placements: 7 } as const;

export const GPU_CASES: readonly Case[] = [
  LAGUNA,
  { ...LAGUNA, name: "finalize", op: "gather-finalize" },
  gpuCase("decode-narrow", 1, 8, 2048, "canonical"),
  gpuCase("decode-wide", 1, 8, 7168, "permuted"),
  gpuCase("draft", 4, 4, 2880, "permuted"),
  gpuCase("verify", 8, 10, 3072, "permuted"),
  gpuCase("batch-small", 32, 8, 4096, "canonical"),
  gpuCase("batch-wide", 64, 8, 7168, "permuted"),
  gpuCase("batch-large", 256, 10, 2048, "canonical"),
  gpuCase("chunk-small", 512, 4, 2880, "permuted"),
  gpuCase("chunk", 1024, 10, 3072, "canonical"),
  gpuCase("chunk-large", 2048, 4, 5120, "canonical"),
  gpuCase("prefill", 8192, 10, 3072, "canonical"),
  gpuCase("prefill-wide", 8192, 8, 7168, "permuted"),
];

/** 48 calls, since one peer compiles them by the dozen. 16 of the large ones outgrow any cache. */
export function cpuCases(cpus: number): Case[] {
  const laguna = { group: "cpu", op: "gather", topk: 10, hidden: 3072, map: "canonical", placements: 1 } as const;
  return [...new Set([1, cpus])].flatMap((threads) => [
    { ...laguna, name: `cpu-8-tokens-${threads}`, tokens: 8, calls: 48, threads },
    { ...laguna, name: `cpu-1024-tokens-${threads}`, tokens: 1024, calls: 16, threads },
  ]);
}

/** The fewest bytes that one call can read and write. */
export function bytesMoved({ tokens, topk, hidden, op }: Case): { read: number; written: number } {
  const written = 2 * tokens * hidden;
  return { read: written * (op === "gather" ? topk : topk + 1) + 8 * tokens * topk, written };
}

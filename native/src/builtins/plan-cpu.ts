import type { BuiltinKernel, BuiltinPlan, BuiltinRequest, GatherShape } from "./types.js";

const SHARD_COLUMNS = 512;

export function planCpu(kernel: BuiltinKernel, request: Required<BuiltinRequest>): Omit<BuiltinPlan, "sha256"> {
  const { shape, dtype, arithmetic } = request;
  const isTuned = kernel.name.startsWith("tuned");
  const parameters = isTuned ? { vector_bits: 512, prefetch_bytes: 1024, ...request.parameters } : undefined;
  const settings = parameters ? [parameters.vector_bits, parameters.prefetch_bytes] : [];
  return {
    source: null,
    entry: [kernel.name, arithmetic === "fused" ? `${dtype}+fma` : dtype, ...settings].join("/"),
    geometry: groupsOf(kernel, shape),
    parameters: parameters ?? {},
  };
}

/** Here `block` is the number of columns in a group. */
function groupsOf({ name }: BuiltinKernel, { tokens, hidden }: GatherShape): { grid: number[]; block: number[] } {
  if (name === "control" || name === "finalize") return { grid: [tokens], block: [hidden] };
  const groups = name === "scale-add" ? (tokens * hidden) / SHARD_COLUMNS : tokens * Math.ceil(hidden / SHARD_COLUMNS);
  return { grid: [Math.ceil(groups)], block: [SHARD_COLUMNS] };
}

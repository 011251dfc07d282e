import { NativeError } from "../errors.js";
import { type GpuBackend, kernelSource } from "./sources.js";
import type { BuiltinKernel, BuiltinOp, BuiltinPlan, BuiltinRequest, GatherShape } from "./types.js";

const ENTRIES: Record<BuiltinOp, string> = {
  gather: "moe_gather",
  "gather-finalize": "moe_gather_finalize",
  "scale-add": "moe_scale_add",
};

interface Layout {
  readonly groups: number;
  readonly threads: number;
  /** What one load moves. */
  readonly columns: number;
  readonly dependent?: number;
  readonly early_start?: number;
  readonly guess_canonical?: number;
}

export function planGpu(
  backend: GpuBackend,
  kernel: BuiltinKernel,
  request: Required<BuiltinRequest>,
): Omit<BuiltinPlan, "sha256"> {
  const { shape, dtype, arithmetic } = request;
  const isTuned = kernel.name.startsWith("tuned");
  const { groups, ...layout } = isTuned ? tunedLayout(backend, request) : fixedLayout(kernel, shape);
  const entry = ENTRIES[kernel.op];
  const settings = {
    topk: shape.topk,
    hidden: shape.hidden,
    fp16: Number(dtype === "fp16"),
    fused: Number(arithmetic === "fused"),
    ...layout,
  };
  const defines = Object.fromEntries(Object.entries(settings).map(([name, value]) => [name.toUpperCase(), value]));
  return {
    source: { ...kernelSource(backend, isTuned ? "tuned" : kernel.name, entry), defines },
    entry,
    geometry: { grid: [groups], block: [layout.threads], dependent: layout.dependent === 1, alignmentBytes: 16 },
    parameters: isTuned ? layout : {},
  };
}

/** Rows start at multiples of `hidden`, so that bounds the width of an aligned load. */
function widestColumns(hidden: number, most: number): number {
  return Math.min(most, hidden & -hidden);
}

function fixedLayout({ name }: BuiltinKernel, { tokens, hidden }: GatherShape): Layout {
  const columns = widestColumns(hidden, 8);
  if (name === "sharded") return { groups: tokens * Math.ceil(hidden / 512), threads: 64, columns };
  return {
    groups: name === "scale-add" ? Math.ceil((tokens * hidden) / columns / 256) : tokens,
    threads: 256,
    columns,
  };
}

/** The defaults are the winners of sweeps on an H200. */
function tunedLayout(backend: GpuBackend, { shape, device, parameters }: Required<BuiltinRequest>): Layout {
  const { tokens, hidden } = shape;
  const canDepend = backend === "cuda" && Number(/\d+/.exec(device.architecture)?.[0]) >= 90;
  const { dependent = Number(canDepend) } = parameters;
  if (dependent && !canDepend) {
    throw new NativeError("unsupported", `dependent=1 needs sm_90 or later, and this is ${device.architecture}`);
  }

  // Narrow items spread a small gather over the card, and wide ones stream a large one.
  const outputs = tokens * hidden;
  const isSmall = outputs <= 2 ** 16;
  const usual = isSmall ? 2 : outputs <= 2 ** (dependent ? 18 : 19) ? 4 : 8;
  const { columns = widestColumns(hidden, usual), threads = 128 } = parameters;
  if (hidden % columns !== 0) {
    throw new NativeError("unsupported", `columns=${columns} does not divide hidden=${hidden}`);
  }
  const layout = { groups: tokens * Math.ceil(hidden / (threads * columns)), threads, columns };
  if (backend !== "cuda") return layout;

  const { early_start = Number(isSmall), guess_canonical = 0 } = parameters;
  return {
    ...layout,
    dependent,
    early_start: dependent && early_start,
    guess_canonical: dependent ? 0 : guess_canonical,
  };
}

import { didYouMean } from "@lanegate/core";
import { KernelError } from "../../errors.js";

/** The keys of `OPS` in `lanegate_torch/ggml/ops.py`. */
const OPS = ["MUL_MAT", "MUL_MAT_ID", "RMS_NORM", "FLASH_ATTN_EXT"];

export function isGgml(problem: string | undefined): boolean {
  return /^ggml(?::|$)/i.test(problem ?? "");
}

/** `MUL_MAT` of `ggml:mul_mat`. */
export function opOf(problem = ""): string {
  const op = problem.replace(/^ggml:?/i, "").toUpperCase();
  if (OPS.includes(op)) return op;
  const advice = didYouMean(op, OPS) || `; write one of ${OPS.map((each) => `ggml:${each}`).join(", ")}`;
  throw new KernelError("input", "invalid_workload", `Lanegate knows no ggml op \`${op}\`${advice}`);
}

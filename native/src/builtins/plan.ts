import { argument, canonicalJson, checkArguments } from "@lanegate/core";
import { sha256 } from "@lanegate/host";
import { addonSourcesSha256 } from "../addon/build.js";
import { checkInteger, INT32_MAX } from "../check.js";
import { compileKernel } from "../compile/compile.js";
import type { Device, Kernel } from "../device/types.js";
import { NativeError } from "../errors.js";
import { planCpu } from "./plan-cpu.js";
import { planGpu } from "./plan-gpu.js";
import { BUILTIN_KERNELS } from "./table.js";
import type { BuiltinKernel, BuiltinPlan, BuiltinRequest, GatherShape } from "./types.js";

/** Leaves room in 32 bits for an item that starts past the end of its row. */
const MAX_HIDDEN = 2 ** 30;

/** Loads no addon. Throws `no_such_kernel`, or `unsupported` for a shape or parameter. */
export function planBuiltin(name: string, request: BuiltinRequest): BuiltinPlan {
  const kernel = BUILTIN_KERNELS.find((each) => each.name === name);
  if (!kernel) {
    const names = BUILTIN_KERNELS.map((each) => each.name).join(", ");
    throw new NativeError("no_such_kernel", `There is no built-in kernel "${name}"; there are ${names}`);
  }
  const { device, shape, dtype = "bf16", arithmetic = "unfused", parameters = {} } = request;
  const whole = { device, shape, dtype, arithmetic, parameters };
  if (dtype !== "bf16" && dtype !== "fp16") throw new NativeError("unsupported", `Rows are bf16 or fp16, not ${dtype}`);
  if (arithmetic !== "fused" && arithmetic !== "unfused")
    throw new NativeError("unsupported", `The arithmetic is fused or unfused, not ${arithmetic}`);
  checkShape(shape);
  checkParameters(kernel, whole);
  const plan = device.backend === "cpu" ? planCpu(kernel, whole) : planGpu(device.backend, kernel, whole);
  if ((plan.geometry.grid?.[0] ?? 1) > INT32_MAX) {
    throw new NativeError("unsupported", `${name} would need more than ${INT32_MAX} groups for this shape`);
  }
  const text = plan.source?.text ?? addonSourcesSha256();
  return { ...plan, sha256: sha256(canonicalJson({ name, text, dtype, arithmetic, parameters: plan.parameters })) };
}

/** Compiles a planned kernel for the device, and loads it. */
export function loadBuiltin(device: Device, plan: BuiltinPlan): Kernel {
  checkArguments("loadBuiltin", { device: [argument.having("load"), device], plan: [argument.having("entry"), plan] });
  return device.load(plan.source && compileKernel(plan.source, device.info).binary, plan.entry);
}

function checkShape({ tokens, topk, hidden }: GatherShape): void {
  checkInteger("tokens", tokens, 1);
  checkInteger("topk", topk, 1);
  checkInteger("hidden", hidden, 1);
  if (tokens * topk > INT32_MAX || hidden > MAX_HIDDEN) {
    throw new NativeError("unsupported", `tokens * topk may be at most ${INT32_MAX}, and hidden ${MAX_HIDDEN}`);
  }
}

function checkParameters(kernel: BuiltinKernel, { device, parameters }: Required<BuiltinRequest>): void {
  const declared = new Map(Object.entries(kernel.parameters[device.backend]));
  for (const [name, value] of Object.entries(parameters)) {
    const values = declared.get(name);
    if (values?.includes(value)) continue;
    const known = [...declared.keys()].join(", ") || "none";
    throw new NativeError(
      "unsupported",
      values
        ? `${name} must be one of ${values.join(", ")}, not ${value}`
        : `${kernel.name} has no parameter "${name}" on ${device.backend}; it has ${known}`,
    );
  }
}

import { argument, checkArguments } from "@lanegate/core";
import type { KernelArgument } from "@lanegate/native";
import { prepareCall } from "./call.js";
import { checkApart, checkArray, checkRoutes, checkScale, overlaps } from "./check.js";
import type { BindingOptions, GatherArguments, GatherFinalizeArguments, ScaleAddArguments } from "./types.js";

/** Each token's rows, weighted and summed in slot order in FP32, then rounded once. */
export function gather(inputs: GatherArguments, options: BindingOptions = {}): Uint16Array {
  checkArguments("gather", { inputs: [argument.object, inputs], options: [argument.object, options] });
  return runGather(inputs, null, options);
}

/** `gather`, then `scaleAdd`, in one launch that keeps all three roundings. */
export function gatherFinalize(inputs: GatherFinalizeArguments, options: BindingOptions = {}): Uint16Array {
  checkArguments("gatherFinalize", { inputs: [argument.object, inputs], options: [argument.object, options] });
  return runGather(inputs, inputs, options);
}

/** `round(shared + round(routed * scale))`, each step in FP32. */
export function scaleAdd(inputs: ScaleAddArguments, options: BindingOptions = {}): Uint16Array {
  checkArguments("scaleAdd", { inputs: [argument.object, inputs], options: [argument.object, options] });
  const { routed, shared, scale, dtype } = inputs;
  checkArray("routed", routed, "Uint16Array");
  checkArray("shared", shared, "Uint16Array", routed.length);
  checkScale(scale);
  const { out = new Uint16Array(routed.length) } = options;
  checkArray("out", out, "Uint16Array", routed.length);
  const inPlace = out.byteOffset === routed.byteOffset && overlaps(out, routed);
  checkApart(out, inPlace ? { shared } : { routed, shared });
  if (routed.length === 0) return out;

  // Rows of at most 8 let a GPU compile one kernel for nearly every length.
  const hidden = Math.min(8, routed.length & -routed.length);
  const tokens = routed.length / hidden;
  const call = prepareCall("scale-add", { tokens, topk: 1, hidden }, { dtype }, options);
  call.run(out, [routed, shared, { f32: scale }, { i32: tokens }, { i32: hidden }]);
  return out;
}

function runGather(
  { tokens, topk, hidden, dtype, arithmetic, rows, weights, routeMap }: GatherArguments,
  finalize: Pick<GatherFinalizeArguments, "shared" | "scale"> | null,
  options: BindingOptions,
): Uint16Array {
  const call = prepareCall(
    finalize ? "gather-finalize" : "gather",
    { tokens, topk, hidden },
    { dtype, arithmetic },
    options,
  );
  checkArray("rows", rows, "Uint16Array", tokens * topk * hidden);
  checkArray("weights", weights, "Float32Array", tokens * topk);
  checkArray("routeMap", routeMap, "Int32Array", tokens * topk);
  checkRoutes(routeMap, call.builtin.canonicalOnly ? call.builtin.name : null);
  const { out = new Uint16Array(tokens * hidden) } = options;
  checkArray("out", out, "Uint16Array", tokens * hidden);
  checkApart(out, { rows, weights, routeMap });

  const args: KernelArgument[] = [rows, weights, routeMap];
  if (finalize) {
    checkArray("shared", finalize.shared, "Uint16Array", tokens * hidden);
    checkScale(finalize.scale);
    checkApart(out, { shared: finalize.shared });
    args.push(finalize.shared, { f32: finalize.scale });
  }
  call.run(out, [...args, { i32: tokens }, { i32: topk }, { i32: hidden }]);
  return out;
}

import { basename, join } from "node:path";
import { canonicalJson, type JsonValue } from "@lanegate/core";
import { sha256 } from "@lanegate/host";
import type { GatherOperation, KernelArm, TorchArgument } from "@lanegate/schema";
import type { Card, LaneContext, PreparedArm } from "../arms/backend.js";
import { KernelError } from "../errors.js";
import { isJsonFile } from "../formats/definition.js";
import type { CaseSignature, Signature } from "../operation/signature.js";
import { IN_PLACE, withRole } from "../workload/tensors.js";
import { pinPython } from "./pin.js";
import { pythonDir } from "./python.js";
import { parseArguments, parseTarget, type Target } from "./target.js";

function invalid(arm: KernelArm, message: string): KernelError {
  // A message that begins with a file and a line needs no more.
  const place = /^\S+\.py:\d+: /.test(message) ? "" : `${arm.kernel}: `;
  return new KernelError("input", "invalid_arm", place + message);
}

function targetOf(arm: KernelArm, gather: GatherOperation | null, problem = ""): Target {
  const foreign = (["entry", "flags", "launch"] as const).find((key) => arm[key] !== undefined);
  if (foreign !== undefined)
    throw invalid(arm, `\`${foreign}\` is for source files, and means nothing to a PyTorch arm`);
  if (arm.kernel === "control" && gather !== null) {
    return {
      kind: "file",
      place: join(pythonDir(), "builtin/lanegate_gather.py"),
      name: gather.arithmetic === "fused" ? "fused_control" : "control",
      written: undefined,
    };
  }
  const target = parseTarget(arm.kernel);
  if (target !== null) return target;
  // The formats of definitions call every entry point so.
  if (arm.kernel.endsWith(".py") && isJsonFile(problem))
    return { kind: "file", place: arm.kernel, name: "run", written: undefined };
  if (arm.kernel.endsWith(".py"))
    throw invalid(arm, `name its function too, as in ${basename(arm.kernel)}:${gather === null ? "kernel" : "gather"}`);
  const forms = "file.py:function, package.module:function or library.so:namespace::op";
  throw invalid(
    arm,
    gather === null ? `with \`tensors\` or a problem, both arms must be ${forms}` : `expected control, ${forms}`,
  );
}

function tagged(argument: TorchArgument): JsonValue {
  if (typeof argument === "string") return { name: argument };
  return argument !== null && typeof argument === "object" && "value" in argument ? argument : { value: argument };
}

/** The worker hashes this as text, so two functions of one file are two candidates. */
function callOf(arm: KernelArm, { name, written }: Target): Record<string, JsonValue> {
  if (written !== undefined && arm.args !== undefined) throw invalid(arm, "it has both parentheses and `args`");
  const inline = written === undefined ? undefined : parseArguments(written);
  const defines = Object.entries(arm.defines ?? {}).map(([key, value]) => [key, { value }]);
  const kwargs = Object.entries({ ...inline?.kwargs, ...arm.kwargs }).map(([key, value]) => [key, tagged(value)]);
  // Keywords alone in the parentheses leave the rest to the signature.
  const args = inline?.args.length ? inline.args : arm.args;
  return {
    name,
    args: args?.map(tagged) ?? null,
    kwargs: Object.fromEntries([...kwargs, ...defines]),
    compile: arm.compile ?? false,
  };
}

/** The names that a call can draw on, as `Offer` in `arguments.py` has them. */
function offerOf({ order, tensors, values }: CaseSignature): JsonValue {
  const [inputs, outputs] = (["input", "output"] as const).map((role) =>
    withRole(tensors, role).map(({ name }) => name),
  );
  const written = outputs?.filter((name) => !name.endsWith(IN_PLACE));
  return [[...order], written ?? [], Object.keys(values), inputs ?? []];
}

/** Hashes the arm's files and notes the versions around it. It runs none of it. */
export async function prepareTorchArm(
  arm: KernelArm,
  _card: Card,
  { gather, cases }: Signature,
  context: LaneContext,
): Promise<PreparedArm> {
  const target = targetOf(arm, gather, context.section.problem);
  const call = callOf(arm, target);
  const text = canonicalJson(call);
  // Only a problem declares the constants that a setup may take.
  const setup = context.section.problem !== undefined;
  const { identity, hashes, load, code } = await pinPython(target, context, {
    env: arm.env,
    sources: arm.sources,
    call: setup ? { ...call, offers: cases.map(offerOf) } : null,
    refusal: (message) => invalid(arm, message),
  });
  return {
    identity: { call: text, ...identity },
    hashes: { ...hashes, call: sha256(text) },
    fingerprint: { call: text, files: Object.values(hashes).sort() },
    load: { call: text, ...load, ...(setup && { setup }) },
    code,
  };
}

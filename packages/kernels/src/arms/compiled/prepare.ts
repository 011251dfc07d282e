/** An arm in C, C++, CUDA, OpenCL or SYCL, for any operation. It runs in the Python worker, on that worker's tensors. */

import { existsSync } from "node:fs";
import { resolveUserPath, sha256 } from "@lanegate/host";
import type { KernelArm } from "@lanegate/schema";
import type { Signature } from "../../operation/signature.js";
import type { ArmLoader } from "../../torch/loader.js";
import { portable } from "../../torch/pin.js";
import { product } from "../../workload/product.js";
import type { Card, LaneContext, PreparedArm } from "../backend.js";
import { type Built, readTarget, type Unbuilt } from "./build.js";
import { kindOf } from "./c-types.js";
import { type Callee, callOf, swapWarnings } from "./call.js";
import { splitList } from "./formula.js";
import { type Language, languageOf } from "./language.js";
import { parseLaunch } from "./launch.js";
import { type CompiledTarget, invalidArm, namesSource, parseCompiled } from "./target.js";

const DEVICES = { c: "cpu", library: "cpu", cuda: "cuda", opencl: undefined, sycl: undefined } as const;

export const functionLoader: ArmLoader = {
  // `package.cl:function` may be a Python module.
  claims: ({ kernel }, { baseDir }) => namesSource(kernel) && !isModule(kernel, baseDir),
  device: (arm, { baseDir }) => DEVICES[languageOf(targetOf(arm), baseDir)],
  identify: async (arm, _card, _signature, context) => identityOf(arm, await read(arm, context)),
  prepare,
};

function isModule(kernel: string, baseDir: string): boolean {
  const [file = "", owner = ""] = /^(\w+)\.[\w.]+(?=:)/.exec(kernel) ?? [];
  return owner !== "" && !existsSync(resolveUserPath(file, baseDir)) && existsSync(resolveUserPath(owner, baseDir));
}

function targetOf(arm: KernelArm): CompiledTarget {
  const target = parseCompiled(arm.kernel);
  if (target !== null) return target;
  throw invalidArm(arm, "expected FILE:function(arguments), or FILE:function<<<grid, block>>>(arguments)");
}

async function read(arm: KernelArm, context: LaneContext): Promise<Unbuilt & { language: Language }> {
  const target = targetOf(arm);
  const foreign = (["kwargs", "compile"] as const).find((key) => arm[key] !== undefined);
  if (foreign !== undefined) throw invalidArm(arm, `\`${foreign}\` is for PyTorch arms`);
  const language = languageOf(target, context.baseDir);
  return { ...(await readTarget(arm, target, language, context)), language };
}

/** A formula is the same candidate at any size, so it has the text and not the numbers. */
function identityOf(arm: KernelArm, { entry, content }: Unbuilt): PreparedArm["identity"] {
  const declared = { defines: arm.defines ?? {}, flags: arm.flags ?? [], launch: launchOf(arm) ?? null };
  return { ...content, ...declared, entry, args: writtenOf(arm) ?? null };
}

async function prepare(arm: KernelArm, card: Card, signature: Signature, context: LaneContext): Promise<PreparedArm> {
  const unbuilt = await read(arm, context);
  const { entry, language } = unbuilt;
  requireDevice(arm, language, card);
  const built = await unbuilt.build(card);
  const callee = calleeOf(arm, entry, built);
  const takes = (kind: string): boolean => built.parameters?.some(({ type }) => kindOf(type).kind === kind) ?? false;
  if (language === "sycl" && !takes("queue")) {
    throw invalidArm(arm, `${entry} must take a sycl::queue & and submit its work there, or that work cannot be timed`);
  }
  const cases = signature.cases.map((each) => callOf(arm, callee, each));

  const { binary, symbol, device, compiler, flags } = built;
  const runtime =
    language === "sycl" ? "sycl" : ({ library: "host", module: "cuda", program: "opencl" } as const)[built.form];
  const hash = sha256(binary);
  // One that its owner built stays where it is, since it may look for its dependencies beside itself.
  const stays = language === "library";
  const path = resolveUserPath(targetOf(arm).file, context.baseDir);
  const files = stays ? { binary: { path: portable(path, context.baseDir), sha256: hash, code: null } } : undefined;
  const identity = identityOf(arm, unbuilt);
  const geometry = cases.length === 1 ? cases[0]?.geometry : null;
  return {
    identity,
    fingerprint: identity,
    hashes: { binary: hash },
    load: {
      kind: "function",
      runtime,
      entry,
      symbol,
      device,
      cases,
      files: files ?? {},
      compiler,
      compiler_flags: flags,
    },
    code: stays ? undefined : binary,
    launches: geometry ? [{ groups: product(geometry.grid), items: product(geometry.block) }] : undefined,
    // A graph holds only what is put on the stream that it is captured from.
    graphs: language === "cuda" && (built.takes_geometry || takes("stream")),
    log: built.log,
    warnings: [...unbuilt.warnings, ...swapWarnings(callee)],
  };
}

function requireDevice(arm: KernelArm, language: Language, { device }: Card): void {
  const needed = {
    c: device.kind !== "cpu" && "the CPU",
    cuda: device.vendor !== "nvidia" && "an NVIDIA card",
    sycl: false,
    opencl: false,
    library: false,
  }[language];
  if (needed)
    throw invalidArm(arm, `it runs on ${needed}, and the tensors are on ${device.name}; both arms share one device`);
}

function writtenOf(arm: KernelArm): string[] | undefined {
  const { written } = targetOf(arm);
  if (written !== undefined && arm.args !== undefined) throw invalidArm(arm, "it has both parentheses and `args`");
  return written === undefined ? arm.args?.map(String) : splitList(written);
}

function launchOf(arm: KernelArm): KernelArm["launch"] {
  const { launch } = targetOf(arm);
  if (launch !== undefined && arm.launch !== undefined) throw invalidArm(arm, "it has both <<< >>> and `launch`");
  return launch === undefined ? arm.launch : parseLaunch(launch);
}

function calleeOf(arm: KernelArm, entry: string, { parameters, takes_geometry, form }: Built): Callee {
  const [written, launch] = [writtenOf(arm), launchOf(arm)];
  if (!takes_geometry) {
    if (launch !== undefined) throw invalidArm(arm, `${entry} is called once, so it takes no grid or block`);
    return { entry, parameters, written, launch: null };
  }
  const { grid, block, shared_bytes = 0 } = launch ?? {};
  if (grid === undefined || block === undefined) {
    const example = `'${targetOf(arm).file}:${entry}<<<GROUPS, 256>>>${written ? `(${written.join(", ")})` : ""}'`;
    const host = form === "program" ? "" : ", or name a host function that launches it";
    const ways = `${example}, where GROUPS is a formula over the sizes, such as rows or cdiv(n, 256). Or use --grid and --block${host}`;
    throw invalidArm(arm, `say how many groups of how many threads run ${entry}, as in ${ways}`);
  }
  if (form === "program" && shared_bytes !== 0) {
    throw invalidArm(arm, "OpenCL takes shared memory as an argument: write local(bytes) for the __local pointer");
  }
  return { entry, parameters, written, launch: { grid, block, shared_bytes } };
}

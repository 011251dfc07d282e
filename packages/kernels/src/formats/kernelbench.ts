/** A KernelBench solution as an arm. `formats/model_arm.py` builds it with the problem's constructor arguments. */
import { basename } from "node:path";
import { readText, resolveUserPath, sha256 } from "@lanegate/host";
import { KernelError } from "../errors.js";
import type { ArmLoader } from "../torch/loader.js";
import { pinPython } from "../torch/pin.js";
import { prepareTorchArm } from "../torch/prepare.js";

const MODEL = /^(?<file>.+\.py)(?::(?<model>Model\w*))?$/;

export function isKernelBenchProblem(source: string): boolean {
  return /^class\s+Model\b/m.test(source) && /^def\s+get_inputs\b/m.test(source) && !/^def\s+reference\b/m.test(source);
}

export const modelLoader: ArmLoader = {
  claims: ({ kernel }, { section }) => section.problem?.endsWith(".py") === true && MODEL.test(kernel),

  async prepare(arm, card, signature, context) {
    const { problem = "", sizes = {} } = context.section;
    const source = await readText(resolveUserPath(problem, context.baseDir));
    if (!isKernelBenchProblem(source)) return prepareTorchArm(arm, card, signature, context);
    const { file = "", model = "ModelNew" } = MODEL.exec(arm.kernel)?.groups ?? {};
    const pinned = await pinPython({ kind: "file", place: file, name: model }, context, {
      env: arm.env,
      sources: arm.sources,
      refusal: (message) => new KernelError("input", "invalid_arm", message),
    });
    const hashes = { ...pinned.hashes, problem: sha256(source) };
    return {
      ...pinned,
      identity: { ...pinned.identity, model },
      hashes,
      // Most launch on the default stream, which a graph would not capture.
      graphs: false,
      fingerprint: { model, files: Object.values(hashes).sort() },
      load: { ...pinned.load, kind: "model", model, problem: basename(problem), problem_source: source, sizes },
    };
  },
};

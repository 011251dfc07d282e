/** One op of ggml from a build of llama.cpp: as an arm, and as the problem that judges it. */
import { basename } from "node:path";
import { didYouMean } from "@lanegate/core";
import type { KernelArm } from "@lanegate/schema";
import { KernelError } from "../../errors.js";
import type { ProblemReader } from "../../operation/problem/reader.js";
import type { ArmLoader } from "../../torch/loader.js";
import { pinFiles, portable } from "../../torch/pin.js";
import { chooseBackend, controlOf, ggmlCards, isOnGpu } from "./backends.js";
import { isGgml, opOf } from "./op.js";

const FOREIGN_KEYS = ["entry", "flags", "launch", "args", "kwargs", "compile"] as const;

export const ggmlReader: ProblemReader = {
  claims: isGgml,
  async prepare(problem, context) {
    const build = await chooseBackend(controlOf(context), context);
    const { files, hashes } = await pinBuild([build.base], context.baseDir);
    const facts = { op: opOf(problem), on_gpu: isOnGpu(build) };
    const places = { base: portable(build.base, context.baseDir), module: null, entry: null };
    return { identity: { ...facts, ...hashes }, hashes, load: { format: "ggml", ...facts, ...places, files } };
  },
};

export const ggmlLoader: ArmLoader = {
  claims: (_arm, { section }) => isGgml(section.problem),
  cards: ggmlCards,
  async prepare(arm, card, signature, context) {
    const { section, baseDir } = context;
    const repack = repacks(arm);
    const build = await chooseBackend(arm, context);
    if (isOnGpu(build) !== (card.device.kind === "gpu")) {
      refuse(arm, `its ${build.backend} backend does not run on ${card.device.name}, and both arms share one device`);
    }
    const { files, hashes } = await pinBuild([build.base, ...build.libraries], baseDir);
    for (const each of build.libraries) context.workshop?.files.add(each);
    const facts = { op: opOf(section.problem), backend: build.backend, repack };
    const libraries = build.libraries.map((path) => portable(path, baseDir));
    return {
      name: arm.kernel.toLowerCase().endsWith(`:${build.backend}`) ? arm.kernel : `${arm.kernel}:${build.backend}`,
      identity: { ...facts, ...hashes },
      // One build is often two arms, with a variable that chooses between its kernels.
      fingerprint: { ...facts, files: Object.values(hashes).sort(), env: arm.env ?? {} },
      hashes,
      load: {
        kind: "ggml",
        ...facts,
        build: { base: portable(build.base, baseDir), backend: build.backend, libraries },
        files,
        card: { index: Number(card.id), name: card.device.name, pci: card.device.pci },
        cases: signature.cases.map(({ sizes }) => sizes),
      },
      graphs: false,
    };
  },
};

async function pinBuild(paths: readonly string[], baseDir: string) {
  const { files } = await pinFiles(new Map(paths.map((path) => [`library ${basename(path)}`, path])), baseDir);
  return { files, hashes: Object.fromEntries(Object.entries(files).map(([name, { sha256 }]) => [name, sha256])) };
}

/** Whether the CPU may lay the weights out anew, as llama.cpp does unless it is given --no-repack. */
function repacks(arm: KernelArm): boolean {
  const foreign = FOREIGN_KEYS.find((key) => arm[key] !== undefined);
  if (foreign !== undefined) refuse(arm, `a build of llama.cpp takes no \`${foreign}\``);
  const { repack = true, ...others } = arm.defines ?? {};
  const [other] = Object.keys(others);
  if (other !== undefined) {
    refuse(
      arm,
      `it is built already, so \`${other}\` changes nothing${didYouMean(other, ["repack"]) || "; only `repack` can be set"}`,
    );
  }
  return !["0", "false"].includes(String(repack));
}

function refuse({ kernel }: KernelArm, message: string): never {
  throw new KernelError("input", "invalid_arm", `${kernel}: ${message}`);
}

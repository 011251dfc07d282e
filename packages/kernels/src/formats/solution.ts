/** A FlashInfer-Bench or SOL-ExecBench solution as an arm. `formats/solution_arm.py` builds and calls it. */
import { dirname, join } from "node:path";
import { canonicalJson, parseWith } from "@lanegate/core";
import { readDocument, readText, resolveUserPath, sha256 } from "@lanegate/host";
import type { z } from "zod";
import { KernelError } from "../errors.js";
import type { ArmLoader } from "../torch/loader.js";
import { isJsonFile, readDefinition } from "./definition.js";
import { solutionSchema } from "./schemas.js";

/** SOL-ExecBench's own, for a solution that names none. */
const SOL_FLAGS = { cuda_cflags: ["-O3", "--use_fast_math"], ld_flags: ["-lcuda"] };

export async function readSolution(path: string): Promise<z.infer<typeof solutionSchema>> {
  return parseWith(solutionSchema, await readDocument(path));
}

export const solutionLoader: ArmLoader = {
  claims: ({ kernel }, { section }) => section.problem !== undefined && isJsonFile(kernel),

  async prepare(arm, _card, _signature, context) {
    const refuse = (message: string): never => {
      throw new KernelError("input", "invalid_arm", `${arm.kernel}: ${message}`);
    };
    const path = resolveUserPath(arm.kernel, context.baseDir);
    const { name, definition, spec, sources } = await readSolution(path);
    const wanted = isJsonFile(context.section.problem ?? "")
      ? (await readDefinition(context)).definition.name
      : definition;
    if (definition !== wanted) refuse(`it solves ${definition}, and the problem is ${wanted}`);
    const [file = "", entry = ""] = spec.entry_point.split("::");
    if (!sources.some((each) => each.path === file))
      refuse(`its entry point is in ${file}, which is not among its sources`);
    const texts = sources.map(async (each) => [
      each.path,
      each.content ?? (await readText(join(dirname(path), each.path))),
    ]);
    const isSol = spec.languages !== undefined;
    const text = canonicalJson({
      sources: Object.fromEntries(await Promise.all(texts)),
      file,
      function: entry,
      passes_outputs: spec.destination_passing_style,
      binding: spec.binding ?? (isSol ? "torch" : "tvm-ffi"),
      ...{ cflags: [], cuda_cflags: [], ld_flags: [], ...(isSol && SOL_FLAGS), ...spec.compile_options },
    });
    const hashes = { solution: sha256(text) };
    // It may launch on the default stream, which a graph would not capture.
    return { name, graphs: false, identity: hashes, hashes, load: { kind: "solution" }, code: Buffer.from(text) };
  },
};

/** A FlashInfer-Bench or SOL-ExecBench definition as a problem. `formats/definition.py` makes its cases and inputs. */
import { basename } from "node:path";
import { canonicalJson, parseWith } from "@lanegate/core";
import { readDocument, resolveUserPath, sha256 } from "@lanegate/host";
import type { LaneContext } from "../arms/backend.js";
import { KernelError } from "../errors.js";
import { type PinnedCode, pinFiles } from "../torch/pin.js";
import { type Definition, definitionSchema, type FormatWorkload } from "./schemas.js";
import { readWorkloads, tensorFileOf, workloadsBeside } from "./workloads.js";

/** For a definition whose open axes, if it has any, all come from `--size`. */
const ONLY_WORKLOAD: FormatWorkload = { uuid: "", axes: {}, inputs: {}, tolerance: null };

interface DefinitionFiles {
  readonly definition: Definition;
  readonly workloads: FormatWorkload[];
  readonly workloadsPath: string | undefined;
}

export function isJsonFile(path: string): boolean {
  return /\.json$/i.test(path);
}

export async function readDefinition({
  section,
  baseDir,
}: Pick<LaneContext, "section" | "baseDir">): Promise<DefinitionFiles> {
  const path = resolveUserPath(section.problem ?? "", baseDir);
  const document = await readDocument(path);
  if (typeof document.value === "object" && document.value !== null && "sources" in document.value) {
    const message = `${basename(path)} is a solution: give it to --kernel, and its definition to --problem`;
    throw new KernelError("input", "invalid_workload", message);
  }
  const definition = parseWith(definitionSchema, document);
  const given = section.workloads;
  const workloadsPath = given === undefined ? workloadsBeside(path) : resolveUserPath(given, baseDir);
  const workloads = workloadsPath === undefined ? [ONLY_WORKLOAD] : await readWorkloads(workloadsPath, definition);
  return { definition, workloads, workloadsPath };
}

export async function prepareDefinition(_problem: string, context: LaneContext): Promise<PinnedCode> {
  const { definition, workloads, workloadsPath = "" } = await readDefinition(context);
  const stored = workloads.flatMap(({ inputs }) =>
    Object.values(inputs).flatMap((each) => ("path" in each ? each.path : [])),
  );
  const paths = new Map(stored.map((path) => [`tensors ${path}`, tensorFileOf(path, workloadsPath)]));
  const { files } = await pinFiles(paths, context.baseDir);
  const hashes = Object.fromEntries(Object.entries(files).map(([name, file]) => [name, file.sha256]));
  const content = {
    // As lists, because a stored plan has its keys sorted.
    definition: {
      op_type: definition.op_type ?? null,
      axes: Object.entries(definition.axes),
      inputs: Object.entries(definition.inputs),
      outputs: Object.entries(definition.outputs),
      reference: definition.reference,
      constraints: definition.constraints ?? [],
      custom_inputs_entrypoint: definition.custom_inputs_entrypoint ?? null,
    },
    workloads: workloads.map((each) => ({ ...each, tolerance: each.tolerance ?? null })),
  };
  const text = canonicalJson(content);
  const all = { ...hashes, definition: sha256(text) };
  return {
    identity: all,
    hashes: all,
    load: { texts: { definition: text }, files, root: ".", module: null, entry: null },
  };
}

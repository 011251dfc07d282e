import { basename } from "node:path";
import { canonicalJson } from "@lanegate/core";
import type { LaneContext, PreparedArm } from "../../arms/backend.js";
import { ggmlReader } from "../../arms/ggml/prepare.js";
import { KernelError } from "../../errors.js";
import { isJsonFile, prepareDefinition } from "../../formats/definition.js";
import { pinPython } from "../../torch/pin.js";
import type { ProblemReader } from "./reader.js";

const PROBLEM_READERS: readonly ProblemReader[] = [
  { claims: isJsonFile, prepare: prepareDefinition },
  ggmlReader,
  {
    claims: (problem) => problem.endsWith(".py"),
    prepare: (problem, context) => pinPython({ kind: "file", place: problem, name: null }, context, { refusal }),
  },
];

function refusal(message: string): KernelError {
  return new KernelError("input", "invalid_workload", message);
}

/** The section's problem as the arm that runs its reference. */
export function readProblem(context: LaneContext): Promise<PreparedArm> {
  const { problem = "", sizes = {}, workloads = null } = context.section;
  const read = async (): Promise<PreparedArm> => {
    const reader = PROBLEM_READERS.find(({ claims }) => claims(problem));
    if (reader === undefined)
      throw refusal(`${problem} is no problem file: expected Python such as gemv.py, or a .json definition`);
    if (workloads !== null && !isJsonFile(problem))
      throw refusal(`workloads are for a .json definition, and ${problem} has its own cases`);
    const prepared = await reader.prepare(problem, context);
    return {
      ...prepared,
      name: "reference",
      fingerprint: { reference: Object.values(prepared.hashes).sort() },
      load: { ...prepared.load, kind: "reference", name: basename(problem), sizes },
    };
  };
  return context.workshop?.keep(canonicalJson(["problem", problem, workloads, sizes, context.baseDir]), read) ?? read();
}

import { canonicalJson, jsonValueSchema } from "@lanegate/core";
import { sha256 } from "@lanegate/host";
import { countSchema, tensorSpecSchema } from "@lanegate/schema";
import { z } from "zod";
import { accuracyRuleSchema } from "../../accuracy/figures.js";
import { KernelError } from "../../errors.js";
import type { Workload } from "../../workload/workload.js";
import type { Operation, PlannedCase, PlannedProblem } from "../operation.js";
import { cardExaminer } from "./examiner.js";
import { judgeOf } from "./judge.js";
import { readProblem } from "./readers.js";

const describedSchema = z.object({
  name: z.string(),
  sizes: z.record(z.string(), jsonValueSchema),
  weight: z.number().positive(),
  tensors: z.array(tensorSpecSchema),
  values: z.record(z.string(), z.string()),
  order: z.array(z.string()),
  constants: z.array(z.string()),
  accuracy: z.record(z.string(), accuracyRuleSchema),
  families: countSchema,
});

const measuredSchema = z.object({
  reference_ms: z.number().nonnegative(),
  graphs: z.boolean(),
  work: z.record(z.enum(["bytes", "touched_bytes", "flops"]), z.number().nonnegative().nullable()),
  fixed: z.array(z.string()),
});

/** After the families, one more epoch before timing and one after have the inputs as given, under other seeds. */
const OTHER_SEEDS = { before: 1, after: 1 };

/** A problem: its cases, its inputs and its reference, which a judge runs on the card. */
export const problemOperation: Operation = {
  name: "a problem",
  keys: ["problem", "workloads", "sizes", "accuracy", "tolerance", "seed"],
  backend: "torch",
  hasOracle: true,
  judges: 1,

  async describe(options, findCard, store) {
    const [{ hashes, load, code = new Uint8Array(0) }, card] = await Promise.all([readProblem(options), findCard()]);
    const reference = { hashes, load, code_sha256: sha256(code) };
    store.set(reference.code_sha256, code);
    const judge = await judgeOf(reference, code, card, options);
    const problem = { file: options.section.problem ?? "", reference, switches: judge.switches };
    const found = [];
    for (let index = 0; index < judge.cases; index++) {
      options.onProgress?.({ task: "running the reference", done: index, total: judge.cases });
      const { tensors, families, ...described } = await judge.ask("describe", { case: index }, describedSchema);
      const measured = await judge.ask("measure", { case: index }, measuredSchema);
      const { work, reference_ms: callMs, graphs, fixed } = measured;
      const planned = { index, ...described, work };
      const workload = { ...workloadOf(problem, planned, tensors, families), fixed, pace: { callMs, graphs } };
      found.push({ planned, workload, signature: { ...described, tensors } });
    }
    const workloads = found.map(({ workload }) => workload);
    return {
      signature: { cases: found.map(({ signature }) => signature), gather: null },
      problem: { ...problem, cases: found.map(({ planned }) => planned) },
      open: async () => workloads,
    };
  },

  async reopen(plan) {
    const problem = plan.problem as PlannedProblem;
    return problem.cases.map(({ workload, ...planned }) =>
      workloadOf(problem, planned, workload.tensors, workload.pre_timing_epochs - OTHER_SEEDS.before),
    );
  },

  identify: async (options) => (await readProblem(options)).identity,
};

function workloadOf(
  { reference, switches }: Omit<PlannedProblem, "cases">,
  { index, name, values, order, constants }: Omit<PlannedCase, "workload" | "timing">,
  tensors: Workload["tensors"],
  families: number,
): Workload {
  return {
    identity: { ...reference.hashes, case: name },
    tensors,
    setting: { case: index, values, order, constants, switches },
    preTimingEpochs: families + OTHER_SEEDS.before,
    postTimingEpochs: OTHER_SEEDS.after,
    ulpTolerance: null,
    hasOracle: true,
    async examiner({ options, code }, card) {
      const source = code.get(reference.code_sha256 ?? "") ?? new Uint8Array(0);
      const judge = await judgeOf(reference, source, card.candidate.card, options);
      const now = await judge.ask("describe", { case: index }, describedSchema);
      if (canonicalJson([now.tensors, now.values, now.families]) === canonicalJson([tensors, values, families]))
        return cardExaminer(judge, index, families);
      const message = `the case ${name} has other shapes or numbers than it had before: \`inputs\` must draw them from PyTorch's, NumPy's or Python's global generator`;
      throw new KernelError("input", "invalid_workload", message);
    },
  };
}

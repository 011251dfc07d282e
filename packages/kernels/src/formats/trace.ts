/** A benchmark's result as FlashInfer-Bench traces. */

import { basename } from "node:path";
import { argument, checkArguments } from "@lanegate/core";
import { resolveUserPath } from "@lanegate/host";
import type { KernelFigures, KernelSection } from "@lanegate/schema";
import { optionsArgument } from "../arguments.js";
import { KernelError } from "../errors.js";
import type { QuickOptions, QuickResult } from "../quick/common.js";
import { isJsonFile, readDefinition } from "./definition.js";
import { readSolution } from "./solution.js";

type CaseFigures = NonNullable<KernelFigures["cases"]>[number];

/** The format's word decides too, so that no trace claims a pass that its own harness would refuse. */
function evaluationOf({ right, reason, format_verdict: own, timing, calls, error_share }: CaseFigures): object | null {
  if (own === null) {
    const status = /timed out|no answer|hung/i.test(reason) ? "TIMEOUT" : "RUNTIME_ERROR";
    return right === "fail" ? { status, log: reason, correctness: null, performance: null } : null;
  }
  const { max_absolute_error, max_relative_error } = own;
  const extra = { lanegate_verdict: right, lanegate_share_of_limit: error_share };
  const correctness = { max_relative_error, max_absolute_error, extra };
  if (right === "fail" || !own.passed) {
    return {
      status: "INCORRECT_NUMERICAL",
      log: right === "fail" ? reason : own.detail,
      correctness,
      performance: null,
    };
  }
  if (right === "unknown" || timing === null) return null;
  const performance = {
    latency_ms: timing.candidate_ms / calls,
    reference_latency_ms: timing.control_ms / calls,
    speedup_factor: timing.ratio.median,
  };
  return { status: "PASSED", log: reason, correctness, performance };
}

/**
 * Gives what turns a result of `benchKernel` for this section into the text of a `.jsonl` file, with one line for each
 * workload that was decided. A section that no trace could describe is refused now, before any work is done.
 */
export async function flashinferTracer(
  section: KernelSection,
  options: Pick<QuickOptions, "baseDir"> = {},
): Promise<(result: QuickResult) => string> {
  checkArguments("flashinferTracer", { section: [argument.object, section], options: [optionsArgument, options] });
  const { baseDir = process.cwd() } = options;
  const refuse = (need: string): never => {
    throw new KernelError("input", "invalid_workload", `a FlashInfer trace needs ${need}`);
  };
  if (!isJsonFile(section.problem ?? "")) refuse("a definition as the problem, such as --problem rmsnorm.json");
  if (Object.keys(section.sizes ?? {}).length > 0) refuse("the workloads as they are, without --size");
  if (!["control", "reference"].includes(section.control.kernel)) refuse("the reference as the control");
  const { definition, workloads, workloadsPath } = await readDefinition({ section, baseDir });
  if (workloadsPath === undefined) refuse("workloads: name them with --workloads FILE");
  const { kernel } = section.candidate;
  const solution = isJsonFile(kernel) ? (await readSolution(resolveUserPath(kernel, baseDir))).name : basename(kernel);

  return ({ figures }) => {
    const timestamp = new Date().toISOString();
    const lines = (figures.cases ?? []).flatMap((each) => {
      const [found, evaluation] = [workloads.find(({ uuid }) => uuid === each.sizes.uuid), evaluationOf(each)];
      if (found === undefined || evaluation === null) return [];
      const environment = { hardware: figures.cards.find(({ id }) => id === each.card)?.device, libs: {} };
      const workload = { uuid: found.uuid, axes: found.axes, inputs: found.inputs };
      return { definition: definition.name, workload, solution, evaluation: { ...evaluation, environment, timestamp } };
    });
    return lines.map((line) => `${JSON.stringify(line)}\n`).join("");
  };
}

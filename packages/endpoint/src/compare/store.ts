import { statSync } from "node:fs";
import { join } from "node:path";
import {
  argument,
  checkArguments,
  type Gate,
  overallVerdict,
  parseWith,
  publicFields,
  type Verdict,
  versionSchema,
} from "@lanegate/core";
import { expandHome, readDocument, writeFileDurably } from "@lanegate/host";
import { z } from "zod";
import { publicServer } from "../server/public.js";
import type { CompareFigures } from "./figures.js";
import { judgeComparison } from "./judge.js";
import { type CompareObservations, type ComparePlan, compareObservationsSchema, comparePlanSchema } from "./stored.js";

/** `compare.json`. It holds no verdict: that is computed whenever it is read. */
const comparisonFileSchema = z.strictObject({
  schema_version: versionSchema(1),
  kind: z.literal("endpoint_compare"),
  measured_at: z.iso.datetime(),
  plan: comparePlanSchema,
  observations: compareObservationsSchema,
});
type ComparisonFile = z.infer<typeof comparisonFileSchema>;

export interface Comparison extends CompareFigures {
  readonly verdict: Verdict;
  readonly headline: string;
  /** What to try if the verdict is unknown for noise. */
  readonly advice: string | null;
  readonly gates: Gate[];
  readonly warnings: string[];
  readonly measured_at: string;
  readonly plan: ComparePlan;
  readonly observations: CompareObservations;
}

export function comparisonPath(dir: string): string {
  checkArguments("comparisonPath", { dir: [argument.path, dir] });
  return join(expandHome(dir), "compare.json");
}

export function comparisonFile(
  plan: ComparePlan,
  observations: CompareObservations,
  measuredAt: string,
): ComparisonFile {
  const stored = {
    ...plan,
    control: { ...plan.control, server: publicServer(plan.control.server) },
    candidate: { ...plan.candidate, server: publicServer(plan.candidate.server) },
    extra_body: publicFields(plan.extra_body),
  };
  return { schema_version: 1, kind: "endpoint_compare", measured_at: measuredAt, plan: stored, observations };
}

export function writeComparison(dir: string, file: ComparisonFile): Promise<void> {
  return writeFileDurably(comparisonPath(dir), `${JSON.stringify(file)}\n`);
}

export function judgeFile({ plan, observations, measured_at }: ComparisonFile): Comparison {
  const { gates, headline, warnings, figures, next_action } = judgeComparison(plan, observations);
  return {
    verdict: overallVerdict(gates),
    headline,
    advice: next_action ?? null,
    gates,
    warnings,
    ...figures,
    measured_at,
    plan,
    observations,
  };
}

/** A comparison, from its file or its folder, judged again from what was measured. */
export async function readComparison(path: string): Promise<Comparison> {
  checkArguments("readComparison", { path: [argument.path, path] });
  const file = statSync(expandHome(path), { throwIfNoEntry: false })?.isDirectory() ? comparisonPath(path) : path;
  return judgeFile(parseWith(comparisonFileSchema, await readDocument(file)));
}

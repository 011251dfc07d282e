import { type CorpusSpec, corpusSpecSchema, type KernelPlan } from "@lanegate/schema";
import { z } from "zod";

const identitySchema = z.object({ spec: corpusSpecSchema });

/** No shape holds every witness of `hardened`, at every output and in both phases, in fewer. */
const LEAST_EPOCHS = 64;

/** What a pass on this corpus does not show. A quick command audits nothing, so nobody else would say. */
export function blindSpotsOf(plan: KernelPlan): string[] {
  if (plan.gather === null) return [];
  const spec = identitySchema.parse(plan.workload.identity).spec;
  if (spec.recipe === "laguna-m8-v1")
    return ["laguna-m8-v1 cannot see a fused multiply-add, a reordered sum or a 16-bit accumulator; `hardened` can"];
  const few = `${spec.epochs} epochs cannot hold every witness; \`fixtures audit\` says what such a corpus misses`;
  return [...(spec.epochs < LEAST_EPOCHS ? [few] : []), ...scaleWarnings(plan.gather, spec)];
}

/** The audit cannot say this either: it runs the wrong kernels at the corpus's own scale. */
export function scaleWarnings(gather: KernelPlan["gather"], corpus: CorpusSpec | undefined): string[] {
  if (gather?.op !== "gather-finalize" || corpus === undefined || gather.scale === corpus.scale) return [];
  return [
    `the corpus was made and audited for the scale ${corpus.scale}, so it may miss a wrong rounding at ${gather.scale}; generate a hardened one with --scale ${gather.scale}`,
  ];
}

import type { Stage } from "@lanegate/campaign";
import { jsonValueSchema } from "@lanegate/core";
import {
  type CompareObservations,
  type ComparePlan,
  type CompareSection,
  candidateDigest,
  compareObservationsSchema,
  comparePlanSchema,
  compareSectionSchema,
  identifyAbba,
  judgeComparison,
  observeComparison,
  planComparison,
} from "@lanegate/endpoint";
import { sha256 } from "@lanegate/host";

/** Two servers in paired rounds: is the candidate faster, and what does it cost in quality? */
export const compareStage: Stage<ComparePlan, CompareObservations, CompareSection> = {
  name: "compare",
  judgeVersion: 1,
  sectionSchema: compareSectionSchema,
  planSchema: comparePlanSchema,
  observationsSchema: compareObservationsSchema,

  async plan(context) {
    const plan = await planComparison(context.section, context.campaign, context);
    const serverUrl = [plan.control, plan.candidate].find(({ server }) => server.command === undefined)?.server.url;
    // A server that is up, or that holds several models, has no command or files that tell candidates apart.
    const { command, url, model } = plan.candidate.server;
    const digest = sha256(JSON.stringify([candidateDigest(plan, context.baseDir), command ? null : url, model]));
    return {
      plan,
      candidate: { name: "the candidate server", sha256: digest },
      ...(serverUrl !== undefined && { serverUrl }),
    };
  },

  identify: identifyAbba,

  async observe(plan, context) {
    const { mode, baseDir, signal, onProgress } = context;
    await context.performing("model load", "endpoint", "generation", "timing", "benchmark");
    return observeComparison(plan, {
      mode,
      baseDir,
      signal,
      onProgress,
      logDir: context.evidenceDir,
      beforeCandidate: () => context.beforeCandidate(),
      keep: (name, part) => context.keep(name, jsonValueSchema.parse(part)),
    });
  },

  judge: (plan, observations, { mode }) => judgeComparison(plan, observations, mode),
};

import type { Stage } from "@lanegate/campaign";
import { candidateDigest, identifyAbba, judgeAbba, observeAbba, planAbba } from "@lanegate/endpoint";
import {
  type EndpointObservations,
  type EndpointPlan,
  endpointObservationsSchema,
  endpointPlanSchema,
  endpointSectionSchema,
} from "@lanegate/schema";
import { program } from "../doctor/findings.js";
import { HOW_TO_GET } from "../doctor/how-to-get.js";
import { sectionOf } from "../section.js";

/** Two servers in the order A-B-B-A: are the tokens equal, and is the candidate faster than control and record? */
export const endpointStage: Stage<EndpointPlan, EndpointObservations> = {
  name: "endpoint",
  judgeVersion: 2,
  sectionSchema: endpointSectionSchema,
  doctor: async () => [
    program("servers", "llama-server", HOW_TO_GET.llamaServer),
    program("servers", "vllm", HOW_TO_GET.vllm),
  ],
  smokes: true,
  planSchema: endpointPlanSchema,
  observationsSchema: endpointObservationsSchema,

  async plan(context) {
    const { campaign, baseDir } = context;
    const plan = await planAbba(sectionOf(campaign, "endpoint"), campaign, context);
    return { plan, candidate: { name: "the candidate server", sha256: candidateDigest(plan, baseDir) } };
  },

  identify: identifyAbba,

  async observe(plan, context) {
    const { mode, baseDir, signal, onProgress } = context;
    await context.performing("model load", "endpoint");
    return observeAbba(plan, {
      mode,
      baseDir,
      signal,
      onProgress,
      logDir: context.evidenceDir,
      beforeCandidate: () => context.beforeCandidate(),
      idleFor: (windowMs) => context.requireIdle({ windowMs }),
      onLeg: (leg) => context.keep(leg.name, leg),
      async whenReady(pid) {
        if (pid !== null) await context.requireIdle({ serverPids: [pid] });
        await context.performing("generation");
        if (mode !== "smoke") await context.performing("timing", "benchmark");
      },
    });
  },

  judge: (plan, observations, { mode, version }) => judgeAbba(plan, observations, mode, version),
};

import type { Stage } from "@lanegate/campaign";
import { LanegateError, overallVerdict } from "@lanegate/core";
import { identifyProfilers, judgePhaseB, observePhaseB, planPhaseB, reopenLane } from "@lanegate/kernels";
import {
  type CounterObservations,
  type CounterPlan,
  counterObservationsSchema,
  counterPlanSchema,
  countersSectionSchema,
  kernelFiguresSchema,
} from "@lanegate/schema";
import { program } from "../doctor/findings.js";
import { HOW_TO_GET } from "../doctor/how-to-get.js";
import { kernelStage, laneOptionsOf } from "../kernel/stage.js";

/** Phase B: the arms of Phase A again, with the same binaries, inputs and cards, under a profiler. */
export const countersStage: Stage<CounterPlan, CounterObservations> = {
  name: "counters",
  judgeVersion: 2,
  sectionSchema: countersSectionSchema,
  doctor: async () => [
    program("profilers", "ncu", HOW_TO_GET.ncu),
    program("profilers", "unitrace", HOW_TO_GET.unitrace),
  ],
  planSchema: counterPlanSchema,
  observationsSchema: counterObservationsSchema,

  async plan(context) {
    return { plan: planPhaseB(context.campaign.counters ?? {}, context.planOf(kernelStage)), candidate: null };
  },

  identify: (plan, context) => identifyProfilers(plan, context.campaign.counters ?? {}, laneOptionsOf(context)),

  async observe(plan, context) {
    const phaseA = context.resultOf(kernelStage);
    if (overallVerdict(phaseA.judgement.gates) !== "pass") {
      throw new LanegateError("refused", "phase_a_not_passed", "counters are read only after the kernel has passed");
    }
    const lane = await reopenLane(phaseA.plan, laneOptionsOf(context));
    await context.performing("profiler", "counter capture");
    return observePhaseB(lane, plan, {
      section: context.campaign.counters ?? {},
      rehearsal: context.mode === "rehearsal",
      evidenceDir: context.evidenceDir,
      beforeCandidate: () => context.beforeCandidate(),
      onLeg: (leg) => context.keep(`card ${leg.card} ${leg.leg}`, leg),
    });
  },

  judge(plan, observations, { mode, resultOf }) {
    if (mode === "rehearsal") return judgePhaseB(plan, observations, "rehearsal");
    return judgePhaseB(plan, observations, kernelFiguresSchema.parse(resultOf(kernelStage).judgement.figures));
  },
};

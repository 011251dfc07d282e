import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Stage, StageContext } from "@lanegate/campaign";
import {
  identifyLane,
  judgePhaseA,
  type LaneOptions,
  observePhaseA,
  prepareLane,
  reopenLane,
  saveLaneCode,
} from "@lanegate/kernels";
import {
  type CampaignCard,
  type CardObservation,
  type Judgement,
  type KernelObservations,
  type KernelPlan,
  kernelObservationsSchema,
  kernelPlanSchema,
  kernelSectionSchema,
  vendorUuid,
} from "@lanegate/schema";
import { sectionOf } from "../section.js";
import { devicesAndCompilers } from "./doctor.js";

/** Stage 0 and Phase A: is the candidate kernel exact, and is it faster? */
export const kernelStage: Stage<KernelPlan, KernelObservations> = {
  name: "kernel",
  judgeVersion: 2,
  sectionSchema: kernelSectionSchema,
  doctor: devicesAndCompilers,
  smokes: true,
  // What shapes a kernel returns can be known only by calling it.
  smokesUnasked: ({ kernel }) => kernel?.problem !== undefined,
  planSchema: kernelPlanSchema,
  observationsSchema: kernelObservationsSchema,

  async plan(context) {
    const { profile, devices } = context.campaign;
    const lane = await prepareLane({ ...laneOptionsOf(context), profile, devices, audit: true });
    await saveLaneCode(lane, context.builtDir);
    const { name, sha256 } = lane.plan.candidate;
    return { plan: lane.plan, candidate: { name, sha256 }, cards: lane.plan.cards.map(campaignCardOf) };
  },

  identify: (plan, context) => identifyLane(plan, laneOptionsOf(context)),

  async observe(plan, context) {
    return observePhaseA(await reopenLane(plan, laneOptionsOf(context)), {
      mode: context.mode,
      beforeCandidate: () => context.beforeCandidate(),
      performing: (...actions) => context.performing(...actions),
      async onCard(card) {
        await keepOutput(card, context.evidenceDir);
        if (plan.cards.length > 1)
          await context.keep(`card ${card.id}${card.case === undefined ? "" : ` case ${card.case}`}`, card);
      },
    });
  },

  judge: (plan, observations, { mode }) => ({ ...judgePhaseA(plan, observations, mode), record: recordOf(plan) }),
};

export function laneOptionsOf(context: StageContext): LaneOptions & { readonly builtDir: string } {
  const { campaign, baseDir, builtDir, cacheDir, signal, onProgress } = context;
  return { section: sectionOf(campaign, "kernel"), baseDir, builtDir, cacheDir, signal, onProgress };
}

function campaignCardOf({ id, candidate: { device } }: KernelPlan["cards"][number]): CampaignCard {
  const { name, pci } = device;
  if (device.kind === "cpu")
    return { id: id === "0" ? "cpu" : `cpu:${id}`, kind: "cpu", name, pci_address: null, uuid: null };
  const uuid = vendorUuid(device);
  return { id: pci ?? uuid ?? id, kind: device.vendor, name, pci_address: pci, uuid };
}

async function keepOutput(card: CardObservation, evidenceDir: string): Promise<void> {
  for (const arm of ["control", "candidate"] as const) {
    const output = card[arm]?.output;
    if (output) await writeFile(join(evidenceDir, `card-${card.id.replace(/\W/g, "-")}-${arm}.log`), output);
  }
}

function recordOf({ corpus, candidate, cards, workload, exactness, problem }: KernelPlan): Judgement["record"] {
  const [binary, ...others] = Object.values(cards[0]?.candidate.hashes ?? {});
  const rules = [...new Set(problem?.cases.flatMap(({ accuracy }) => Object.values(accuracy)))];
  const bits =
    exactness.ulp_tolerance === null ? `bits, NaNs by ${exactness.nan}` : `within ${exactness.ulp_tolerance} ULP`;
  return {
    ...(corpus === null ? {} : { fixture: jsonOf(corpus.fixture) }),
    candidate: {
      candidate_moe_c_sha256: binary !== undefined && others.length === 0 ? binary : candidate.sha256,
      route_maps_declared: candidate.route_maps,
      route_maps_tested: workload.route_maps,
      comparison: rules.length > 0 ? rules.join(", ") : bits,
    },
  };
}

function jsonOf(value: object): NonNullable<Judgement["record"]>[string] {
  return JSON.parse(JSON.stringify(value));
}

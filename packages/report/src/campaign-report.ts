import type { CampaignEvidence } from "@lanegate/campaign";
import {
  type CampaignRecord,
  counterObservationsSchema,
  endpointFiguresSchema,
  kernelFiguresSchema,
  kernelPlanSchema,
  kvRunSchema,
  type StageSummary,
} from "@lanegate/schema";
import { folded, section } from "./document/blocks.js";
import type { Block, Report, Section } from "./document/model.js";
import { corpusSection } from "./sections/corpus.js";
import { countersSection } from "./sections/counters.js";
import { endpointSection } from "./sections/endpoint.js";
import { gateTable } from "./sections/gates.js";
import { kvSection } from "./sections/kv.js";
import { laneFacts, notDoneSection, storedFacts } from "./sections/lane.js";
import { attemptsSection, identitiesSection } from "./sections/provenance.js";
import { timingSection } from "./sections/timing.js";

const STAGE_TITLES: Record<string, string> = {
  preflight: "Idle check",
  kernel: "Phase A",
  counters: "Phase B",
  endpoint: "Endpoint A-B-B-A",
  kv: "KV cache",
};

/** The report of a work directory, or of a `record.json` alone, which lacks the raw observations. */
export function campaignReport(record: CampaignRecord, evidence?: CampaignEvidence): Report {
  const kernelPlan = evidence?.plan?.stages.find(({ stage }) => stage === "kernel")?.plan;
  const observed = (stage: string): unknown =>
    evidence?.stages.find(({ name, mode }) => name === stage && mode === "run")?.observations;
  const figures = (name: string): unknown =>
    record.stages.find(({ stage, mode }) => stage === name && mode === "run")?.figures;
  return {
    title: record.lane,
    // A passed rehearsal has proved nothing of the candidate, and must not be posted as if it had.
    verdict: record.step === "run" || record.verdict === "fail" ? record.verdict : "unknown",
    reason: record.step === "run" ? record.headline : `Not run yet: ${record.headline}`,
    lead: [...laneFacts(record, [["Profile", record.profile]]), ...warningsOf(record, evidence)],
    sections: [
      ...gatesSection(record),
      ...section("Root cause", storedFacts(record.root_cause)),
      ...kernelTiming(record),
      ...corpusSection(record.fixture, kernelPlan === undefined ? null : kernelPlanSchema.parse(kernelPlan).corpus),
      ...sectionOf(counterObservationsSchema, observed("counters"), countersSection),
      ...sectionOf(endpointFiguresSchema, figures("endpoint"), endpointSection),
      ...sectionOf(kvRunSchema, observed("kv"), kvSection),
      ...(evidence === undefined ? [] : identitiesSection(evidence)),
      ...attemptsSection(record),
      ...notDoneSection(record, record.stages_not_run),
    ],
  };
}

/** A stage's section, if the stage left anything. */
function sectionOf<T>(
  schema: { parse(value: unknown): T },
  stored: unknown,
  build: (value: T) => Section[],
): Section[] {
  return stored === undefined ? [] : build(schema.parse(stored));
}

function warningsOf({ warnings, profile }: CampaignRecord, evidence: CampaignEvidence | undefined): Block[] {
  const texts = [
    ...(evidence === undefined ? ["This page was made from the record alone; its evidence was not checked."] : []),
    ...(profile === "quick" ? ["The quick profile is for demos and trials. A claim should use the lab profile."] : []),
    ...warnings,
  ];
  return texts.map((text) => ({ kind: "warning", text }));
}

/** Each stage's gates, then those of the campaign itself: the user's checks, or why it was cut short. */
function gatesSection(record: CampaignRecord): Section[] {
  const stageBlocks = ({ stage, mode, headline, gates }: StageSummary): Block[] => [
    { kind: "heading", text: `${STAGE_TITLES[stage] ?? stage}${mode === "run" ? "" : ` (${mode})`}` },
    ...(headline === record.headline ? [] : [{ kind: "text", text: headline } as const]),
    ...gateTable(gates),
  ];
  const ofStages = new Set(
    record.stages.flatMap(({ stage, gates }) => gates.flatMap(({ id }) => [id, `${stage}.${id}`])),
  );
  const own = gateTable(record.gates.filter(({ id }) => !ofStages.has(id)));
  return section("Gates", [
    ...own,
    ...record.stages.flatMap(stageBlocks),
    ...(record.step === "run" ? folded("The rehearsal", record.rehearsal.stages.flatMap(stageBlocks)) : []),
  ]);
}

function kernelTiming({ stages, rehearsal }: CampaignRecord): Section[] {
  const [run, rehearsed] = [
    stages.find(({ stage, mode }) => stage === "kernel" && mode === "run"),
    rehearsal.stages.find(({ stage, mode }) => stage === "kernel" && mode === "rehearsal"),
  ].map((summary) => summary && kernelFiguresSchema.parse(summary.figures));
  const shown = run ?? rehearsed;
  return shown === undefined ? [] : timingSection(shown, rehearsed);
}

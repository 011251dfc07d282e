import type { CampaignEvidence } from "@lanegate/campaign";
import type { Highlight, Section } from "@lanegate/core";
import { compareFiguresSchema, comparePlanSchema } from "@lanegate/endpoint";
import {
  type CampaignRecord,
  counterObservationsSchema,
  endpointFiguresSchema,
  endpointObservationsSchema,
  endpointPlanSchema,
  kernelFiguresSchema,
  kernelPlanSchema,
  kvRunSchema,
  type StageSummary,
} from "@lanegate/schema";
import { section } from "./document/blocks.js";
import { casesSection } from "./sections/cases.js";
import { compareHighlights, compareSections } from "./sections/compare.js";
import { corpusHighlights, corpusSection } from "./sections/corpus.js";
import { countersSection } from "./sections/counters.js";
import { endpointHighlights, endpointSection, endpointServers } from "./sections/endpoint.js";
import { kvHighlights, kvSection } from "./sections/kv.js";
import { stageTitle } from "./sections/lane.js";
import { serversSection } from "./sections/servers.js";
import { timingHighlights, timingSection } from "./sections/timing.js";

/** What one stage left. A `record.json` alone has no plan and no observations. */
interface StageView {
  readonly record: CampaignRecord;
  readonly plan: unknown;
  readonly observations: unknown;
  readonly figures: unknown;
  readonly rehearsalFigures: unknown;
}

interface StageReport {
  readonly highlights?: readonly Highlight[];
  readonly sections: readonly Section[];
}

/** The built-in stages' parts live here, since the report of a `record.json` is made with no stage at hand. */
const BUILT_IN: Readonly<Record<string, (view: StageView) => StageReport | undefined>> = {
  kernel({ record, plan, figures, rehearsalFigures }) {
    const [run, rehearsal] = [figures, rehearsalFigures].map((each) => kernelFiguresSchema.optional().parse(each));
    const corpus = kernelPlanSchema.optional().parse(plan)?.corpus ?? null;
    return {
      highlights: run && [...timingHighlights(run), ...corpusHighlights(corpus)],
      sections: [...casesSection(run), ...timingSection(run, rehearsal), ...corpusSection(record.fixture, corpus)],
    };
  },
  counters({ observations }) {
    const counters = counterObservationsSchema.optional().parse(observations);
    return counters && { sections: countersSection(counters) };
  },
  compare({ plan, figures }) {
    const compared = compareFiguresSchema.optional().parse(figures);
    const planned = comparePlanSchema.optional().parse(plan);
    if (compared !== undefined)
      return { highlights: compareHighlights(compared), sections: compareSections(compared, planned) };
    return { sections: serversSection({ control: planned?.control.server, candidate: planned?.candidate.server }, {}) };
  },
  endpoint({ plan, observations, figures }) {
    const endpoint = endpointFiguresSchema.optional().parse(figures);
    const servers = endpointServers(
      endpointPlanSchema.optional().parse(plan),
      endpointObservationsSchema.optional().parse(observations),
    );
    return {
      highlights: endpoint && endpointHighlights(endpoint),
      sections: [...servers, ...(endpoint ? endpointSection(endpoint) : [])],
    };
  },
  kv({ observations }) {
    const kv = kvRunSchema.optional().parse(observations);
    return kv && { highlights: kvHighlights(kv), sections: kvSection(kv) };
  },
};

/** Each stage's part of the report, in the order in which they run. */
export function stageReports(record: CampaignRecord, evidence: CampaignEvidence | undefined): StageReport[] {
  const planned = evidence?.plan?.stages ?? [];
  const names = new Set([...planned, ...record.rehearsal.stages, ...record.stages].map(({ stage }) => stage));
  return [...names].flatMap((name) => {
    const own = evidence?.reportOf?.(name);
    if (own !== undefined) return { sections: section(stageTitle(name), own) };
    const figuresIn = (summaries: readonly StageSummary[], wanted: StageSummary["mode"]): unknown =>
      summaries.find(({ stage, mode }) => stage === name && mode === wanted)?.figures;
    const view = {
      record,
      plan: planned.find(({ stage }) => stage === name)?.plan,
      observations: evidence?.stages.find((each) => each.name === name && each.mode === "run")?.observations,
      figures: figuresIn(record.stages, "run"),
      rehearsalFigures: figuresIn(record.rehearsal.stages, "rehearsal"),
    };
    return BUILT_IN[name]?.(view) ?? [];
  });
}

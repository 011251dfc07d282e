import type { CampaignEvidence } from "@lanegate/campaign";
import type { Block, Highlight, Report, Section } from "@lanegate/core";
import type { CampaignRecord } from "@lanegate/schema";
import { facts, section, warnings } from "./document/blocks.js";
import { formatTime, words } from "./document/format.js";
import { gatesSection } from "./sections/gates.js";
import { laneFacts, notDoneSection, stageTitle, storedFacts } from "./sections/lane.js";
import { attemptsSection, checksSection, identitiesSection } from "./sections/provenance.js";
import { stageReports } from "./stage-reports.js";

/** The report of a work directory, or of a `record.json` alone, which lacks the raw observations. */
export function campaignReport(record: CampaignRecord, evidence?: CampaignEvidence): Report {
  const stages = stageReports(record, evidence);
  const highlights = stages.flatMap((stage) => stage.highlights ?? []);
  return {
    title: record.lane,
    // A passed rehearsal has proved nothing of the candidate, and must not be posted as if it had.
    verdict: record.step === "run" || record.verdict === "fail" ? record.verdict : "unknown",
    reason: record.step === "run" ? record.headline : `Not run yet: ${record.headline}`,
    lead: [...highlightsOf(record, highlights), ...campaignFacts(record), ...warningsOf(record, evidence)],
    sections: [
      ...gatesSection(record),
      ...rootCauseSection(record),
      ...stages.flatMap(({ sections }) => sections),
      ...checksSection(record),
      ...(evidence ? identitiesSection(evidence) : []),
      ...attemptsSection(record),
      ...notDoneSection(record, unjudgedStages(record)),
    ],
  };
}

/** Only a pass has them: a large figure above a failed gate would be read as a result. */
function highlightsOf({ verdict }: CampaignRecord, highlights: readonly Highlight[]): Block[] {
  return verdict === "pass" && highlights.length > 0 ? [{ kind: "highlights", highlights }] : [];
}

function campaignFacts(record: CampaignRecord): Block[] {
  const { step, verdict, profile, execution, root_cause: cause, packet_spent: spent } = record;
  const began = execution?.observed_local ? `${formatTime(execution.observed_local)}, ` : "";
  // After a whole pass, all that is left is to share this report.
  const isOver = step === "run" && verdict === "pass" && !record.status.includes("pending");
  return laneFacts(record, [
    ["Cause", cause && words(cause.classification)],
    step === "run"
      ? ["Run", `${began}${profile} profile; its one run is ${spent ? "" : "not "}used`]
      : ["Profile", profile],
    ["Next", isOver ? undefined : { message: record.next_action }],
  ]);
}

function warningsOf(record: CampaignRecord, evidence: CampaignEvidence | undefined): Block[] {
  const withStage = (warning: string): string => {
    const from = record.stages.find((stage) => stage.warnings.includes(warning));
    return from ? `${stageTitle(from.stage).replace(/:.*/, "")}: ${warning}` : warning;
  };
  return warnings([
    ...(evidence ? [] : ["This page was made from the record alone; its evidence was not checked."]),
    ...(evidence?.absentStages ?? []).map(
      (name) => `The stage ${name} is not known here, so its gates are shown as they were stored.`,
    ),
    ...(record.profile === "quick"
      ? ["The quick profile is for demos and trials. A claim should use the lab profile."]
      : []),
    ...record.warnings.map(withStage),
  ]);
}

/** What the verdict's reason and the gates do not already say. */
function rootCauseSection({ root_cause: cause }: CampaignRecord): Section[] {
  const further = Object.entries(cause ?? {}).filter(([key]) => !["classification", "message", "gates"].includes(key));
  return section("Root cause", storedFacts(Object.fromEntries(further)));
}

function unjudgedStages({ stage_cut_short: cut, stages_not_run: notRun }: CampaignRecord): Block[] {
  const kept = cut?.kept.length ? ` (the journal keeps ${cut.kept.join(", ")})` : "";
  return facts([
    ["Cut short", cut && stageTitle(cut.stage) + kept],
    ["Not run", notRun.length > 0 ? notRun.map(stageTitle).join("; ") : null],
  ]);
}

import type { CampaignEvidence } from "@lanegate/campaign";
import type { Report } from "@lanegate/core";
import { argument, checkArguments, formatFault, LanegateError, outputRedactor, type Verdict } from "@lanegate/core";
import { readBench, readComparison, readEndpointTune } from "@lanegate/endpoint";
import { readDocument, withoutHomes } from "@lanegate/host";
import { type KvJudgeOptions, readKvEvidence } from "@lanegate/kv-traffic";
import { campaignRecordSchema, laneRecordSchema, validateValue } from "@lanegate/schema";
import { z } from "zod";
import { campaignReport } from "./campaign-report.js";
import { benchReport, comparisonReport } from "./endpoint-reports.js";
import { renderHtml } from "./html/page.js";
import { kvReport, laneReport } from "./lab-report.js";
import { renderMarkdown } from "./markdown/render.js";
import { tuneReport } from "./tune-report.js";

export interface RenderedReport {
  readonly verdict: Verdict;
  readonly reason: string;
  /** One page that works offline. */
  readonly html: string;
  /** For a pull request. */
  readonly markdown: string;
}

const evidenceArgument = z.object({
  record: z.object({ gates: z.array(argument.object) }),
  stages: z.array(argument.object),
});
const reportArgument = z.object({
  verdict: argument.text,
  sections: z.array(z.object({ blocks: z.array(argument.object) })),
});

/** The report of a work directory, as `readCampaign` of `@lanegate/stages` gives it. */
export function reportCampaign(evidence: CampaignEvidence): RenderedReport {
  checkArguments("reportCampaign", { evidence: [evidenceArgument, evidence] });
  return renderReport(campaignReport(evidence.record, evidence));
}

/** The report of one file: a lane record, a `record.json`, a bench, a comparison or a KV analysis. A file that does not add up is refused. */
export async function reportFile(path: string, options: KvJudgeOptions = {}): Promise<RenderedReport> {
  checkArguments("reportFile", { path: [argument.path, path], options: [argument.object, options] });
  const document = await readDocument(path);
  const own = Object(document.value).kind;
  if (own === "endpoint_compare") return renderReport(comparisonReport(await readComparison(path)));
  if (own === "endpoint_tune") return renderReport(tuneReport(await readEndpointTune(path)));
  if (own === "endpoint_bench") return renderReport(benchReport(await readBench(path)));
  const { kind, faults } = validateValue(document.value);
  if (faults.length > 0) {
    throw new LanegateError(
      "input",
      "invalid_document",
      faults.map((fault) => formatFault(document, fault)).join("\n"),
    );
  }
  if (kind === "campaign record") return renderReport(campaignReport(campaignRecordSchema.parse(document.value)));
  if (kind === "lane record") return renderReport(laneReport(laneRecordSchema.parse(document.value)));
  if (kind === "KV analysis") return renderReport(kvReport(await readKvEvidence(path), options));
  throw new LanegateError(
    "input",
    "not_evidence",
    `${path} (${kind}) has no report; only a campaign's evidence, a record, a bench, a comparison or a KV analysis has`,
  );
}

/** Any report, as a page and as Markdown. */
export function renderReport(report: Report): RenderedReport {
  checkArguments("renderReport", { report: [reportArgument, report] });
  const posted = fitToPost(report);
  return { verdict: posted.verdict, reason: posted.reason, html: renderHtml(posted), markdown: renderMarkdown(posted) };
}

/** Reports get posted, and a home folder names its owner. Evidence of the first release may hold a key. */
function fitToPost(report: Report): Report {
  const redact = outputRedactor({});
  const shorten = (_key: string, value: unknown): unknown =>
    typeof value === "string" ? withoutHomes(redact(value)) : value;
  return JSON.parse(JSON.stringify(report, shorten)) as Report;
}

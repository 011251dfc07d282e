import type { CampaignEvidence } from "@lanegate/campaign";
import { counted, overallVerdict } from "@lanegate/core";
import { judgeAbba, judgeComparison } from "@lanegate/endpoint";
import {
  type DecodePass,
  type DecodeSummary,
  type DecodeWorkload,
  type EndpointPlan,
  endpointFiguresSchema,
  type RateFormula,
} from "@lanegate/schema";
import { compareStage } from "../compare/index.js";
import { endpointStage } from "../endpoint/index.js";
import { borneOut } from "./old-rates.js";
import { provesCold, refusal } from "./words.js";

/** What a stage of a campaign that passed gives to a record. */
interface StageRecord extends Pick<EndpointPlan, "model" | "quantization"> {
  readonly plan: Pick<EndpointPlan, "candidate" | "host">;
  readonly baseline: EndpointPlan["rules"]["baseline"];
  readonly workload: DecodeWorkload;
  readonly formula: RateFormula;
  readonly tokS: number;
  readonly summary: DecodeSummary;
  readonly pass: DecodePass;
  readonly isCold: boolean;
  /** For the notes: how the figure was chosen, and how the candidate did against the control. */
  readonly how: string;
  readonly against: string;
  readonly warnings: readonly string[];
}

export function abbaResult({ resultOf, plan: campaignPlan }: CampaignEvidence): StageRecord | undefined {
  const stage = resultOf(endpointStage);
  if (stage === undefined) return undefined;
  // `verify` vouches for gates, not for stored figures, so these come from the arrival times again.
  const { plan, observations } = stage;
  const today = judgeAbba(plan, observations);
  if (overallVerdict(today.gates) !== "pass")
    throw refusal(`the campaign passed under an older rule for rates, and not under today's: ${today.headline}`);
  const version = campaignPlan?.stages.find((phase) => phase.stage === endpointStage.name)?.judge_version;
  const [{ figures, headline, gates }, warnings] = borneOut(
    judgeAbba(plan, observations, "run", version),
    today,
    ({ figures }) => endpointFiguresSchema.parse(figures).result?.tok_s,
  );
  const { formula, legs, result } = endpointFiguresSchema.parse(figures);
  const summary = legs.find(({ name }) => name === result?.leg)?.summary;
  const pass = observations.legs.find(({ name }) => name === result?.leg)?.pass;
  if (result === null || summary === undefined || !pass) throw refusal(headline);

  const rates = legs.map(({ name, tok_s }) => `${name} ${tok_s?.toFixed(3)}`).join(", ");
  return {
    plan,
    model: plan.model,
    quantization: plan.quantization,
    baseline: plan.rules.baseline,
    workload: plan.workload,
    formula,
    tokS: result.tok_s,
    summary,
    pass,
    isCold: provesCold(gates),
    how: `the lower of two fresh candidate starts in an A-B-B-A (${rates} tok/s)`,
    against: headline.replace(/; the result is .*/, ""),
    warnings,
  };
}

export function comparedResult({
  resultOf,
  record: { model, quantization },
}: CampaignEvidence): StageRecord | undefined {
  const stage = resultOf(compareStage);
  if (stage === undefined) return undefined;
  const { plan, observations } = stage;
  if (plan.record === null) throw refusal("the campaign's `compare` says `record: false`");
  const { figures, gates, headline } = judgeComparison(plan, observations);
  const pass = figures.record && observations.record_passes[figures.record.pass];
  if (figures.record === null || !pass) throw refusal(gates.find(({ id }) => id === "record")?.reason ?? headline);

  const { formula, tok_s, summary, cold } = figures.record;
  const passes = plan.candidate.server.command ? "fresh candidate starts" : "passes on a running server";
  const kl = figures.quality?.short?.kl.value;
  return {
    plan,
    model,
    quantization,
    ...plan.record,
    formula,
    tokS: tok_s,
    summary,
    pass,
    isCold: cold,
    how: `the lower of two ${passes}, after ${counted(figures.rounds, "paired round")}`,
    against: headline + (kl === undefined ? "" : ` (KL ${kl.toPrecision(2)})`),
    warnings: figures.quality === null ? ["the candidate's quality was not checked"] : [],
  };
}

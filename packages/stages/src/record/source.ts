import { existsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import {
  canonicalJson,
  counted,
  type Gate,
  LanegateError,
  overallVerdict,
  publicFields,
  type WorkOptions,
} from "@lanegate/core";
import { benchPath, judgeAbba, readBench, requestWarnings } from "@lanegate/endpoint";
import { sha256 } from "@lanegate/host";
import type { Provenance } from "@lanegate/localmaxxing";
import {
  type CampaignCard,
  type DecodePass,
  type DecodeSummary,
  type DecodeWorkload,
  type EndpointBench,
  endpointFiguresSchema,
  type HostFacts,
  type ServerSpec,
  showsRandomWeights,
} from "@lanegate/schema";
import { readCampaign } from "../campaigns.js";
import { endpointStage } from "../endpoint/index.js";

/** A measurement that is fit to be submitted, from a campaign or from `endpoint bench`. */
export interface Source {
  /** Where its submission belongs. */
  readonly dir: string;
  readonly provenance: Provenance;
  readonly tokensPerSecond: number;
  readonly summary: DecodeSummary;
  readonly pass: DecodePass;
  readonly host: HostFacts | null;
  /** How it was measured, for the notes. */
  readonly method: string;
  readonly warnings?: readonly string[];
  readonly model?: string | null;
  readonly quantization?: string | null;
  readonly server?: ServerSpec;
  readonly cards?: readonly CampaignCard[];
  readonly canonical?: EndpointBench["canonical"];
}

export async function readSource(path: string, options: WorkOptions): Promise<Source> {
  const isFile = statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;
  const isBench = isFile ? !/(?:\.ya?ml|(?:campaign|record)\.json)$/i.test(path) : existsSync(benchPath(path));
  return isBench ? benchSource(path, isFile ? dirname(path) : path) : campaignSource(path, options);
}

/** The first release's rule let bundled, buffered and hidden tokens raise a rate. */
const SAME_RATE = 0.01;

/** Old evidence keeps its own figures if today's rule bears its rate out, and otherwise takes today's. */
function borneOut<Figures>(
  stored: Figures,
  today: Figures,
  rateOf: (figures: Figures) => number | null | undefined,
): [Figures, string[]] {
  const [then, now] = [rateOf(stored) ?? 0, rateOf(today) ?? 0];
  if (Math.abs(then - now) <= SAME_RATE * now) return [stored, []];
  return [
    today,
    [
      `the evidence says ${then.toFixed(2)} tok/s by an older rule; its tokens came at ${now.toFixed(2)}, which is submitted`,
    ],
  ];
}

function refusal(message: string): LanegateError {
  return new LanegateError("refused", "no_record", `there is no record to build: ${message}`);
}

async function campaignSource(path: string, options: WorkOptions): Promise<Source> {
  const {
    dir,
    state,
    record,
    plan: campaignPlan,
    packetSha256,
    journalSha256,
    resultOf,
  } = await readCampaign(path, {
    ...options,
    verify: true,
  });
  if (state === "running") throw refusal("the campaign is still running");
  if (record.step !== "run") throw refusal("the campaign has not run yet");
  if (record.verdict !== "pass") throw refusal(`the campaign did not pass: ${record.headline}`);
  const stage = resultOf(endpointStage);
  if (stage === undefined) throw refusal("the campaign has no `endpoint` stage");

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

  const { baseline } = plan.rules;
  const earlier = record.earlier_attempts.length;
  const method = [
    `Lanegate campaign, ${record.profile} profile: the lower of two fresh candidate starts in an A-B-B-A`,
    `(${legs.map(({ name, tok_s }) => `${name} ${tok_s?.toFixed(3)}`).join(", ")} tok/s).`,
    `${describeSuite(plan.workload, formula)} ${describeCache(gates) || "All were cold."}`,
    describeRequest(plan.workload),
    `Against the control: ${headline.replace(/; the result is .*/, "")}.`,
    earlier > 0 ? `Earlier attempts with this candidate: ${earlier}.` : "",
    record.smoke_starts.length > 0 ? "The candidate was started beforehand, untimed." : "",
    `Packet sha256:${packetSha256}.`,
  ];
  const { server, variables } = plan.candidate;
  const filled = (word: string): string =>
    word.replaceAll("{port}", "8000").replace(/\{env:(\w+)\}/g, (_all, name) => variables[name] ?? "REDACTED");
  const command = server.command?.map(filled) ?? [];
  return {
    dir,
    provenance: {
      source: "campaign",
      formula,
      evidenceSha256: journalSha256,
      baseline: baseline
        ? { id: baseline.record_id ?? `${baseline.tokens_per_second}`, formula: baseline.formula }
        : undefined,
      randomWeights: pass.server.random_weights || showsRandomWeights(command.join(" ")),
    },
    tokensPerSecond: result.tok_s,
    summary,
    pass,
    host: plan.host,
    warnings: [...warnings, ...requestWarnings(plan.workload)],
    method: method.filter(Boolean).join(" "),
    model: plan.model,
    quantization: plan.quantization,
    server: {
      command,
      env: Object.fromEntries(Object.entries(server.env ?? {}).map(([name, value]) => [name, filled(value)])),
    },
    cards: record.cards,
  };
}

async function benchSource(path: string, dir: string): Promise<Source> {
  const [bench, warnings] = borneOut(
    await readBench(path),
    await readBench(path, { rejudge: true }),
    ({ tok_s }) => tok_s,
  );
  const { verdict, gates, tok_s, formula, summary, pass, host, canonical, workload } = bench;
  const faults = gates.filter((gate) => gate.mandatory && gate.verdict !== "pass");
  if (verdict === "fail" || tok_s === null)
    throw refusal((faults.find((gate) => gate.verdict === "fail") ?? faults.at(-1))?.reason ?? "");
  const method = [
    "Measured with `lanegate endpoint bench` on a running server: one run, with no control and no sealed evidence.",
    canonical === null
      ? describeSuite(workload, formula)
      : `Prompt ${canonical.id} with a fresh nonce: one warm-up, then the median of ${pass.rows.length} requests.`,
    canonical === null ? describeCache(gates) : "",
    describeRequest(workload),
  ];
  // Of the measurement, so that the file's encoding and layout do not matter.
  const evidenceSha256 = sha256(canonicalJson({ workload, pass }));
  const provenance = { source: "bench", formula, evidenceSha256, randomWeights: pass.server.random_weights } as const;
  return {
    dir,
    provenance,
    tokensPerSecond: tok_s,
    summary,
    pass,
    host,
    canonical,
    warnings: [...warnings, ...requestWarnings(workload)],
    method: method.filter(Boolean).join(" "),
  };
}

function describeSuite({ prompts, max_tokens }: DecodeWorkload, formula: Provenance["formula"]): string {
  const average = formula === "official" ? "the median prompt" : "the median of the prompt classes' medians";
  return `${counted(prompts.length, "prompt")}, each once, greedy, up to ${max_tokens} tokens; ${average}.`;
}

function describeCache(gates: readonly Gate[]): string {
  const isProved = gates.some(({ id, verdict }) => id === "cold" && verdict === "pass");
  return isProved ? "" : "It was not proved that no cached token was reused.";
}

function describeRequest({ request }: DecodeWorkload): string {
  return Object.keys(request).length > 0 ? `Each request also had ${JSON.stringify(publicFields(request))}.` : "";
}

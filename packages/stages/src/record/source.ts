import { existsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { canonicalJson, counted, LanegateError, type WorkOptions } from "@lanegate/core";
import { benchPath, judgeAbba, readBench } from "@lanegate/endpoint";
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
  readonly model?: string | null;
  readonly quantization?: string | null;
  readonly server?: ServerSpec;
  readonly cards?: readonly CampaignCard[];
  readonly canonical?: EndpointBench["canonical"];
}

export async function readSource(path: string, options: WorkOptions): Promise<Source> {
  const isFile = statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;
  const isBench = isFile ? !/(?:\.ya?ml|(?:campaign|record)\.json)$/i.test(path) : existsSync(benchPath(path));
  return isBench ? benchSource(await readBench(path), isFile ? dirname(path) : path) : campaignSource(path, options);
}

function refusal(message: string): LanegateError {
  return new LanegateError("refused", "no_record", `there is no record to build: ${message}`);
}

async function campaignSource(path: string, options: WorkOptions): Promise<Source> {
  const { dir, state, record, packetSha256, journalSha256, resultOf } = await readCampaign(path, {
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
  const { figures, headline } = judgeAbba(plan, observations);
  const { formula, legs, result } = endpointFiguresSchema.parse(figures);
  const summary = legs.find(({ name }) => name === result?.leg)?.summary;
  const pass = observations.legs.find(({ name }) => name === result?.leg)?.pass;
  if (result === null || summary === undefined || !pass) throw refusal(headline);

  const { baseline } = plan.rules;
  const earlier = record.earlier_attempts.length;
  const method = [
    `Lanegate campaign, ${record.profile} profile: the lower of two fresh candidate starts in an A-B-B-A`,
    `(${legs.map(({ name, tok_s }) => `${name} ${tok_s?.toFixed(3)}`).join(", ")} tok/s).`,
    `${describeSuite(plan.workload, formula)} All were cold.`,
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

function benchSource(
  { verdict, gates, tok_s, formula, summary, pass, host, canonical, workload }: EndpointBench,
  dir: string,
): Source {
  const faults = gates.filter((gate) => gate.mandatory && gate.verdict !== "pass");
  if (verdict === "fail" || tok_s === null)
    throw refusal((faults.find((gate) => gate.verdict === "fail") ?? faults[0])?.reason ?? "");
  const method = [
    "Measured with `lanegate endpoint bench` on a running server: one run, with no control and no sealed evidence.",
    canonical === null
      ? describeSuite(workload, formula)
      : `Prompt ${canonical.id} with a fresh nonce: one warm-up, then the median of ${pass.rows.length} requests.`,
    faults.some(({ id }) => id === "cold") ? "It was not proved that no cached token was reused." : "",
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
    method: method.filter(Boolean).join(" "),
  };
}

function describeSuite({ prompts, max_tokens }: DecodeWorkload, formula: Provenance["formula"]): string {
  const average = formula === "official" ? "the median prompt" : "the median of the prompt classes' medians";
  return `${counted(prompts.length, "prompt")}, each once, greedy, up to ${max_tokens} tokens; ${average}.`;
}

function describeRequest({ request }: DecodeWorkload): string {
  return Object.keys(request).length > 0 ? `Each request also had ${JSON.stringify(request)}.` : "";
}

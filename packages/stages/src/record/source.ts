import { existsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { canonicalJson, type WorkOptions } from "@lanegate/core";
import { benchPath, readBench, requestWarnings } from "@lanegate/endpoint";
import { sha256 } from "@lanegate/host";
import type { Provenance } from "@lanegate/localmaxxing";
import {
  type CampaignCard,
  type DecodePass,
  type DecodeSummary,
  type EndpointBench,
  type HostFacts,
  type ServerSpec,
  showsRandomWeights,
} from "@lanegate/schema";
import { readCampaign } from "../campaigns.js";
import { borneOut } from "./old-rates.js";
import { abbaResult, comparedResult } from "./stage-results.js";
import { describeCache, describeRequest, describeSuite, provesCold, refusal } from "./words.js";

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

async function campaignSource(path: string, options: WorkOptions): Promise<Source> {
  const evidence = await readCampaign(path, { ...options, verify: true });
  const { dir, state, record, packetSha256, journalSha256 } = evidence;
  if (state === "running") throw refusal("the campaign is still running");
  if (record.step !== "run") throw refusal("the campaign has not run yet");
  if (record.verdict !== "pass") throw refusal(`the campaign did not pass: ${record.headline}`);
  const result = abbaResult(evidence) ?? comparedResult(evidence);
  if (result === undefined) throw refusal("the campaign has no `endpoint` or `compare` stage");
  const { formula, summary, pass, plan, workload, baseline, warnings } = result;
  const earlier = record.earlier_attempts.length;
  const method = [
    `Lanegate campaign, ${record.profile} profile: ${result.how}.`,
    `${describeSuite(workload, formula)} ${describeCache(result.isCold) || "All were cold."}`,
    describeRequest(workload),
    `Against the control: ${result.against}.`,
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
    tokensPerSecond: result.tokS,
    summary,
    pass,
    host: plan.host,
    warnings: [...warnings, ...requestWarnings(workload)],
    method: method.filter(Boolean).join(" "),
    model: result.model,
    quantization: result.quantization,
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
    canonical === null ? describeCache(provesCold(gates)) : "",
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

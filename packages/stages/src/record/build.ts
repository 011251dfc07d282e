import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Fault, LanegateError, type WorkOptions } from "@lanegate/core";
import { benchPath } from "@lanegate/endpoint";
import { resolveUserPath } from "@lanegate/host";
import { buildPayload, checkAgainstEvidence, type Payload, type RunResult } from "@lanegate/localmaxxing";
import { findHardware, type HardwareOptions } from "./hardware.js";
import { readSource, type Source } from "./source.js";

export interface RecordOptions extends WorkOptions, Omit<HardwareOptions, "signal"> {
  /** The model's Hugging Face id. By default the campaign's `model`, or the id that the server gave. */
  readonly model?: string | undefined;
  readonly modelRevision?: string | undefined;
  /** By default the campaign's, or the one in a GGUF file's name. */
  readonly quantization?: string | undefined;
  readonly engine?: string | undefined;
  readonly engineVersion?: string | undefined;
  readonly backend?: string | undefined;
  /** The server's launch command, which `endpoint bench` cannot know. */
  readonly command?: string | undefined;
  readonly notes?: string | undefined;
}

export interface BuiltRecord {
  readonly payload: Payload;
  readonly warnings: string[];
  /** Where the submission belongs, beside its evidence. Nothing has been written there. */
  readonly path: string;
}

/** The LocalMaxxing submission for a campaign that passed and that `verify` accepts, or for a bench result. */
export async function buildRecord(path: string, options: RecordOptions = {}): Promise<BuiltRecord> {
  const source = await readSource(resolveUserPath(path), options);
  const { pass, server } = source;
  const { hardware, backend, warnings } = await findHardware(source, options);
  const payload = buildPayload({
    ...modelOf(source, options),
    modelRevision: options.modelRevision,
    engineName: options.engine ?? (pass.server.engine === "other" ? "custom" : pass.server.engine),
    engineVersion: options.engineVersion ?? pass.server.version,
    backend: options.backend ?? backend,
    hardware,
    command: options.command ?? server?.command,
    env: options.command === undefined ? server?.env : undefined,
    ...measuredIn(source),
    seal: true,
    notes: [source.method, options.notes].filter(Boolean).join(" "),
  });
  if (!payload.engineFlags?.commandSnippet)
    warnings.push("others cannot repeat the run without its launch command; add it with --command");
  return { payload, warnings: [...(source.warnings ?? []), ...warnings], path: join(source.dir, "submission.json") };
}

/**
 * What the evidence beside a submission does not bear out, where the submission has no seal to show an edit.
 * `null` if it names evidence that is not there.
 */
export function checkRecord(file: string, payload: Payload, options: WorkOptions = {}): Promise<Fault[] | null> {
  return checkAgainstEvidence(payload, async () => {
    const dir = dirname(resolveUserPath(file));
    if (![benchPath(dir), join(dir, "record.json")].some(existsSync)) return null;
    const source = await readSource(dir, options);
    const { hfId, quantization, engineName, hardware, engineFlags } = payload;
    return buildPayload({
      hfId,
      quantization,
      engineName,
      hardware,
      command: engineFlags?.commandSnippet,
      ...measuredIn(source),
    });
  });
}

function measuredIn(source: Source): Omit<RunResult, "hfId" | "quantization" | "engineName" | "hardware"> {
  const { tokensPerSecond, summary, provenance, pass } = source;
  const { context_tokens: contextTokens, speculates } = pass.server;
  return { tokensPerSecond, summary, provenance, contextTokens, speculates, ...requestEvidence(source) };
}

const GGUF_QUANTIZATION = /(?<=[-._])((?:UD-)?(?:I?Q\d\w*|B?F16|F32|MXFP4\w*))(?:-\d{5}-of-\d{5})?\.gguf$/i;

function modelOf(
  { model, quantization, pass, provenance }: Source,
  options: RecordOptions,
): Pick<RunResult, "hfId" | "quantization"> {
  const served = pass.server.model;
  const demo = provenance.randomWeights ? { id: "lanegate/demo-random-weights", quantization: "none" } : undefined;
  const servedId = /^\w[\w.-]*\/[\w.-]+$/.test(served) && !/\.gguf$/i.test(served) ? served : undefined;
  const hfId = options.model ?? model ?? servedId ?? demo?.id;
  const found = options.quantization ?? quantization ?? GGUF_QUANTIZATION.exec(served)?.[1] ?? demo?.quantization;
  if (hfId !== undefined && found !== undefined) return { hfId, quantization: found };
  const missing = [hfId === undefined && "--model (its Hugging Face id)", found === undefined && "--quantization"];
  throw new LanegateError(
    "input",
    "unknown_model",
    `the server called its model \`${served}\`; give ${missing.filter(Boolean).join(" and ")}`,
  );
}

/** Counters describe one request: the last, whose output is the sample, or else the mean of all. */
function requestEvidence({ pass, summary, canonical }: Source): Pick<RunResult, "cachedTokens" | "draft" | "sample"> {
  const last = pass.rows.at(-1);
  const { draft_tokens: drafted, accepted_draft_tokens: accepted } = summary;
  const mean =
    drafted && accepted !== null
      ? { drafted: drafted / pass.rows.length, accepted: accepted / pass.rows.length }
      : null;
  const cachedTokens = last?.cached_tokens ?? null;
  if (!canonical || last === undefined) return { cachedTokens, draft: mean };
  return {
    cachedTokens,
    draft: last.draft ?? mean,
    sample: { prompt: canonical.text, output: last.text, timings: last.reported },
  };
}

import { argument, checkArguments, type JsonValue } from "@lanegate/core";
import { sha256 } from "@lanegate/host";
import { type DecodeSummary, RATE_FORMULAS, rateFormulaSchema } from "@lanegate/schema";
import { z } from "zod";
import type { Hardware, Payload } from "../payload/schema.js";
import { CLIENT } from "../service/http.js";
import { type Provenance, provenanceLine } from "./provenance.js";
import { publicCommand, publicText } from "./scrub.js";
import { SEAL_CHARACTERS, withSeal } from "./seal.js";

/** One measured run, in plain values. What was not measured is left out or `null`. */
export interface RunResult {
  readonly hfId: string;
  readonly modelRevision?: string | undefined;
  readonly quantization: string;
  readonly engineName: string;
  readonly engineVersion?: string | null | undefined;
  readonly backend?: string | undefined;
  readonly hardware: Hardware;
  /** Under the formula that `provenance` names. */
  readonly tokensPerSecond: number;
  readonly summary: Pick<DecodeSummary, "prompt_tokens" | "output_tokens"> & {
    readonly official: Partial<DecodeSummary["official"]>;
  };
  readonly cachedTokens?: number | null | undefined;
  readonly contextTokens?: number | null | undefined;
  readonly command?: string | readonly string[] | undefined;
  readonly env?: Readonly<Record<string, string>> | undefined;
  /** That of the requests, whatever the server's default. 0 by default, as Lanegate's own are greedy. */
  readonly temperature?: number | undefined;
  /** Draft counters of one request, or their mean over the requests. */
  readonly draft?: { readonly drafted: number; readonly accepted: number } | null | undefined;
  /** Whether the server decodes speculatively, where it gives no draft counters. */
  readonly speculates?: boolean | undefined;
  /** For the verified badge: the canonical prompt, and one request's output and raw timings. */
  readonly sample?:
    | { readonly prompt: string; readonly output: string; readonly timings: Record<string, JsonValue> }
    | undefined;
  readonly provenance: Provenance;
  /** Ends the notes with a digest of each value, so that `checkPayload` refuses one that is edited afterwards. */
  readonly seal?: boolean | undefined;
  /** How it was measured, and then the user's own words. */
  readonly notes?: string | undefined;
}

const NOTES_CHARACTERS = 2000;
const SAMPLE_CHARACTERS = { prompt: 2000, output: 4000, outputEnd: 1000 };
const GAP = "\n…\n";

const { object, text } = argument;
const runSchema = z.object({
  hfId: text,
  quantization: text,
  engineName: text,
  hardware: object,
  tokensPerSecond: z.number(),
  summary: z.object({ official: object }),
  command: z.union([text, z.array(text)]).optional(),
  env: object.optional(),
  sample: z.object({ prompt: text, output: text, timings: object }).nullish(),
  provenance: z.object({ source: z.enum(["campaign", "bench"]), formula: rateFormulaSchema }),
  notes: text.optional(),
});

/** The submission for a run. Secrets and home folders are removed from its command and its notes. */
export function buildPayload(run: RunResult): Payload {
  checkArguments("buildPayload", { run: [runSchema, run] });
  const { official, prompt_tokens, output_tokens } = run.summary;
  const { sample } = run;
  const payload = withoutGaps({
    hfId: run.hfId,
    modelRevision: run.modelRevision,
    quantization: run.quantization,
    hardware: run.hardware,
    engineName: run.engineName,
    engineVersion: run.engineVersion,
    backend: run.backend,
    tokSOut: run.tokensPerSecond,
    ttftMs: official.ttft_ms || null,
    tokSPrefill: official.tok_s_prefill || null,
    tokSTotal: official.tok_s_total || null,
    promptTokens: prompt_tokens && Math.round(prompt_tokens),
    outputTokens: output_tokens && Math.round(output_tokens),
    prefillTokens: run.cachedTokens,
    contextLength: run.contextTokens,
    batchSize: 1,
    engineFlags: engineFlagsOf(run),
    notes: notesOf(run),
    submittedWith: `${CLIENT} record build`,
    ...(sample && {
      promptSha256: sha256(sample.prompt),
      promptSample: cut(sample.prompt, SAMPLE_CHARACTERS.prompt),
      outputSha256: sha256(sample.output),
      outputSample: bothEnds(sample.output),
      engineTimingsRaw: Object.keys(sample.timings).length > 0 ? sample.timings : null,
    }),
  }) as Payload;
  return run.seal ? withSeal(payload) : payload;
}

/** The service reads most flags from the command by itself. */
function engineFlagsOf({ command, env, draft, speculates, temperature = 0 }: RunResult): Payload["engineFlags"] {
  if (command === undefined && !draft && !speculates) return undefined;
  return {
    commandSnippet: command === undefined ? "" : publicCommand(command, env),
    concurrency: 1,
    temperature,
    ...(speculates && { specDecoding: true }),
    ...(draft && {
      specDecoding: true,
      specDraftTokens: Math.round(draft.drafted),
      specAcceptedTokens: Math.round(draft.accepted),
      specAcceptanceRate: Number((draft.accepted / draft.drafted).toFixed(4)),
    }),
  };
}

function notesOf({ provenance, notes = "" }: RunResult): string {
  const formula = `tokSOut = ${RATE_FORMULAS[provenance.formula]}. The other metrics are the official client's.`;
  const last = provenanceLine(provenance);
  return `${cut(`${formula} ${publicText(notes)}`.trim(), NOTES_CHARACTERS - last.length - SEAL_CHARACTERS - 1)}\n${last}`;
}

/** The start and the end of a long answer, as the official client keeps them. */
function bothEnds(output: string): string {
  const { output: most, outputEnd } = SAMPLE_CHARACTERS;
  if (output.length <= most) return output;
  return cut(output, most - outputEnd - GAP.length) + GAP + output.slice(-outputEnd).replace(/^[\uDC00-\uDFFF]/, "");
}

/** At most `length` UTF-16 units, and never half a character. */
function cut(text: string, length: number): string {
  return text.slice(0, length).replace(/[\uD800-\uDBFF]$/, "");
}

/** The service wants what was not measured left out. */
function withoutGaps(fields: object): object {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null && value !== undefined));
}

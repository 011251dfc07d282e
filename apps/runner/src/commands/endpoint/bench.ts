import { LanegateError, parseJsonDocument, parseWith } from "@lanegate/core";
import { benchEndpoint, benchPath, loadSuite } from "@lanegate/endpoint";
import { resolveUserPath } from "@lanegate/host";
import { type CanonicalPrompt, fetchCanonicalPrompt } from "@lanegate/localmaxxing";
import { type EndpointBench, requestFieldsSchema } from "@lanegate/schema";
import type { Action } from "../../action.js";
import { timeoutMsOf } from "../../durations.js";
import { gateTable, verdictLine, warningLine } from "../../terminal/gates.js";
import { plain, table } from "../../terminal/text.js";

interface Options {
  url: string;
  out?: string;
  model?: string;
  suite?: string;
  maxTokens?: number;
  extraBody?: string;
  apiKeyEnv?: string;
  timeout?: string;
  canonical?: string | true;
  apiUrl?: string;
}

export const bench: Action<Options> = async ({ options, signal, onProgress }) => {
  const { url, model, maxTokens, apiKeyEnv } = options;
  const extraBody = parseWith(
    requestFieldsSchema,
    parseJsonDocument(options.extraBody ?? "{}", { name: "--extra-body" }),
  );
  const canonical = await canonicalPrompt(options, signal);
  const prompts = await loadSuite(options.suite && resolveUserPath(options.suite));
  const outDir = options.out === undefined ? undefined : resolveUserPath(options.out);
  const result = await benchEndpoint(url, {
    model,
    maxTokens,
    apiKeyEnv,
    timeoutMs: timeoutMsOf(options.timeout),
    extraBody,
    canonical,
    prompts,
    outDir,
    partial: true,
    signal,
    onProgress,
  });

  const { verdict, gates, warnings, formula, tok_s, summary, pass } = result;
  const file = outDir === undefined ? null : benchPath(outDir);
  const fault = gates.find((gate) => gate.mandatory && gate.verdict === verdict && verdict !== "pass");
  const speed = tok_s === null ? [] : [`${pass.server.model} decodes at ${tok_s.toFixed(2)} tok/s`];
  const lines = [
    verdictLine(verdict, [...speed, ...(fault ? [fault.reason] : [])].join("; ")),
    metricsTable(result),
    "",
    gateTable(gates),
    ...warnings.map(warningLine),
    file === null ? "Add --out DIR to keep the result." : `Saved ${plain(file)}`,
  ];
  return {
    verdict,
    json: { verdict, gates, warnings, formula, tok_s, summary, server: pass.server, file },
    text: lines.join("\n"),
  };
};

function usage(message: string): LanegateError {
  return new LanegateError("input", "usage", message);
}

async function canonicalPrompt(
  { canonical, apiUrl, suite }: Options,
  signal: AbortSignal,
): Promise<CanonicalPrompt | undefined> {
  if (canonical === undefined) {
    if (apiUrl !== undefined) throw usage("--api-url names the service for --canonical; the server's address is --url");
    return undefined;
  }
  if (apiUrl === undefined) throw usage("--canonical fetches its prompt from the service; give --api-url");
  if (suite !== undefined) throw usage("--canonical takes the place of --suite; give one of them");
  return fetchCanonicalPrompt(apiUrl, canonical === true ? undefined : canonical, { signal });
}

function metricsTable({ summary: { window, official, draft_tokens, accepted_draft_tokens } }: EndpointBench): string {
  const acceptance = draft_tokens ? (100 * (accepted_draft_tokens ?? 0)) / draft_tokens : null;
  const rows: [string, number | null | undefined, string, string][] = [
    ["decode, first 100 tokens", window?.tok_s, "tok/s", "the median of each kind of prompt, then of the kinds"],
    ["  slowest tenth of prompts", window?.p10_tok_s, "tok/s", ""],
    ["decode, whole answers", official.tok_s_out, "tok/s", "tokens after the first chunk / their time"],
    ["time to first token", official.ttft_ms, "ms", ""],
    ["prompt reading", official.tok_s_prefill, "tok/s", "prompt tokens / time to first token"],
    ["whole request", official.tok_s_total, "tok/s", "prompt and answer tokens / time from start to end"],
    ["draft acceptance", acceptance, "%", "accepted / drafted tokens"],
  ];
  return table(
    rows.flatMap(([name, value, unit, how]) => (value == null ? [] : [[name, value.toFixed(2), unit, how]])),
    [1],
  );
}

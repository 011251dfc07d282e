import { LanegateError, parseJsonDocument, parseWith } from "@lanegate/core";
import { benchEndpoint, benchPath, loadSuite } from "@lanegate/endpoint";
import { resolveUserPath } from "@lanegate/host";
import { type CanonicalPrompt, fetchCanonicalPrompt } from "@lanegate/localmaxxing";
import { type EndpointBench, RATE_FORMULAS, requestFieldsSchema } from "@lanegate/schema";
import type { Action } from "../../action.js";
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
    extraBody,
    canonical,
    prompts,
    outDir,
    signal,
    onProgress,
  });

  const { verdict, gates, warnings, formula, tok_s, summary, pass } = result;
  const file = outDir === undefined ? null : benchPath(outDir);
  const fault = gates.find((gate) => gate.mandatory && gate.verdict === verdict && verdict !== "pass");
  const speed = tok_s === null ? [] : [`${tok_s.toFixed(2)} tok/s (${formula}), ${pass.server.model}`];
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
    ["window", window?.tok_s, "tok/s", `${RATE_FORMULAS["99-intervals"]}, median of classes`],
    ["window p10", window?.p10_tok_s, "tok/s", "the same, tenth percentile of prompts"],
    ["official tokSOut", official.tok_s_out, "tok/s", RATE_FORMULAS.official],
    ["official ttftMs", official.ttft_ms, "ms", "time to the first chunk"],
    ["official tokSPrefill", official.tok_s_prefill, "tok/s", "prompt tokens / time to the first chunk"],
    ["official tokSTotal", official.tok_s_total, "tok/s", "(prompt + output tokens) / whole request"],
    ["draft acceptance", acceptance, "%", "accepted / drafted tokens"],
  ];
  return table(
    rows.flatMap(([name, value, unit, how]) => (value == null ? [] : [[name, value.toFixed(2), unit, how]])),
    [1],
  );
}

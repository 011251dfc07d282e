import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { benchEndpoint, benchPath, loadSuite, writeBench } from "@lanegate/endpoint";
import { fetchCanonicalPrompt } from "@lanegate/localmaxxing";
import {
  type EndpointBench,
  LanegateError,
  parseJsonDocument,
  parseWith,
  RATE_FORMULAS,
  requestFieldsSchema,
} from "@lanegate/schema";
import { resolveUserPath } from "@lanegate/schema/host";
import type { Action } from "../../action.js";
import { gateTable, verdictLine, warningLine } from "../../terminal/gates.js";
import { plain, table } from "../../terminal/text.js";

interface Options {
  url: string;
  out?: string;
  model?: string;
  suite?: string;
  maxTokens?: number;
  request?: string;
  apiKeyEnv?: string;
  canonical?: string | true;
  apiUrl?: string;
}

export const bench: Action<Options> = async ({ options, signal, onProgress }) => {
  const { url, model, maxTokens, apiKeyEnv } = options;
  const request = parseWith(requestFieldsSchema, parseJsonDocument(options.request ?? "{}", { name: "--request" }));
  const canonical = await canonicalPrompt(options, signal);
  const prompts = await loadSuite(options.suite && resolveUserPath(options.suite));
  const dir = options.out === undefined ? undefined : await emptyOutDir(options.out);

  const result = await benchEndpoint(url, {
    model,
    maxTokens,
    apiKeyEnv,
    request,
    canonical,
    prompts,
    signal,
    onProgress,
  });
  if (dir !== undefined) await writeBench(dir, result);

  const { verdict, gates, warnings, formula, tok_s, summary, pass } = result;
  const file = dir === undefined ? null : benchPath(dir);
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

async function canonicalPrompt({ canonical, apiUrl, suite }: Options, signal: AbortSignal) {
  if (canonical === undefined) return undefined;
  if (apiUrl === undefined) throw usage("--canonical fetches its prompt from the service; give --api-url");
  if (suite !== undefined) throw usage("--canonical takes the place of --suite; give one of them");
  return fetchCanonicalPrompt(apiUrl, canonical === true ? undefined : canonical, { signal });
}

/** Made before measuring, so that a bad path cannot lose the result. */
async function emptyOutDir(out: string): Promise<string> {
  const dir = resolveUserPath(out);
  if (existsSync(benchPath(dir))) throw usage(`${benchPath(dir)} holds an earlier result; choose another --out`);
  await mkdir(dir, { recursive: true });
  return dir;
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

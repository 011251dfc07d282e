import { join } from "node:path";
import { parseJsonDocument } from "@lanegate/core";
import { type CompareSettings, compareEndpoints, comparisonPath, parseServer } from "@lanegate/endpoint";
import { resolveUserPath } from "@lanegate/host";
import { reportFile, writeReport } from "@lanegate/report";
import type { ServerSpec } from "@lanegate/schema";
import type { Action } from "../../action.js";
import { shownPath } from "../../terminal/text.js";
import { comparisonText } from "./compare-text.js";

type SameName =
  | "prompt"
  | "depth"
  | "output"
  | "users"
  | "goal"
  | "hold"
  | "margin"
  | "quality"
  | "suite"
  | "rounds"
  | "repeats"
  | "together";

interface Options extends Pick<CompareSettings, SameName> {
  control: string;
  candidate: string;
  minGain?: number;
  qualityTokens?: number;
  qualityDepth?: number;
  maxTime?: string;
  timeout?: string;
  model?: string;
  candidateModel?: string;
  extraBody?: string;
  apiKeyEnv?: string;
  out?: string;
}

export const compare: Action<Options> = async ({ options, signal, onProgress }) => {
  const server = (line: string, model: string | undefined): ServerSpec => ({
    ...parseServer(line),
    model,
    api_key_env: options.apiKeyEnv,
  });
  const outDir = resolveUserPath(
    options.out ?? join("lanegate-compare", new Date().toISOString().replaceAll(":", "-")),
  );
  const comparison = await compareEndpoints({
    control: server(options.control, options.model),
    candidate: server(options.candidate, options.candidateModel ?? options.model),
    settings: settingsOf(options),
    outDir,
    signal,
    onProgress,
  });
  const file = comparisonPath(outDir);
  const { html } = await writeReport(await reportFile(file), outDir);
  const { plan: _plan, observations: _observations, record: _record, ...found } = comparison;
  return {
    verdict: comparison.verdict,
    json: { ...found, file, report: html },
    text: `${comparisonText(comparison)}\nReport: ${shownPath(html)}`,
  };
};

function settingsOf(options: Options): CompareSettings {
  const { prompt, depth, output, users, goal, hold, margin, quality, suite, rounds, repeats, together } = options;
  return {
    ...{ prompt, depth, output, users, goal, hold, margin, quality, suite, rounds, repeats, together },
    min_gain: options.minGain,
    quality_tokens: options.qualityTokens,
    quality_depth: options.qualityDepth,
    max_time: options.maxTime,
    request_timeout: options.timeout,
    // The settings' own schema checks it.
    extra_body: parseJsonDocument(options.extraBody ?? "{}", { name: "--extra-body" })
      .value as CompareSettings["extra_body"],
  };
}

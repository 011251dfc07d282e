import { join } from "node:path";
import { type CompareSettings, compareEndpoints, comparisonPath } from "@lanegate/endpoint";
import { resolveUserPath } from "@lanegate/host";
import { reportFile, writeReport } from "@lanegate/report";
import type { Action } from "../../action.js";
import { verdictLine } from "../../terminal/gates.js";
import { shownPath } from "../../terminal/text.js";
import { durationOf, serverOf } from "../search/flags.js";
import { comparisonText } from "./compare-text.js";
import { type LoadFlags, loadSettingsOf } from "./load-flags.js";

type SameName = "users" | "goal" | "hold" | "margin" | "quality" | "suite" | "rounds" | "repeats" | "together";

interface Options extends LoadFlags, Pick<CompareSettings, SameName> {
  control: string;
  candidate: string;
  minGain?: number;
  qualityTokens?: number;
  qualityDepth?: number;
  maxTime?: string;
  candidateModel?: string;
  out?: string;
}

export const compare: Action<Options> = async ({ options, signal, onProgress, note }) => {
  const outDir = resolveUserPath(
    options.out ?? join("lanegate-compare", new Date().toISOString().replaceAll(":", "-")),
  );
  const comparison = await compareEndpoints({
    control: serverOf({ ...options, command: options.control }),
    candidate: serverOf({ ...options, command: options.candidate, model: options.candidateModel ?? options.model }),
    settings: settingsOf(options),
    outDir,
    signal,
    onProgress,
    onLook: (line) => note(`  ${line}`),
  });
  const file = comparisonPath(outDir);
  const { html } = await writeReport(await reportFile(file), outDir);
  const { plan: _plan, observations: _observations, record: _record, ...found } = comparison;
  return {
    verdict: comparison.verdict,
    json: { ...found, file, report: html },
    text: [verdictLine(found.verdict, found.headline), comparisonText(comparison), `Report: ${shownPath(html)}`].join(
      "\n\n",
    ),
  };
};

function settingsOf(options: Options): CompareSettings {
  const { users, goal, hold, margin, quality, suite, rounds, repeats, together, maxTime } = options;
  return {
    ...loadSettingsOf(options),
    ...{ users, goal, hold, margin, quality, suite, rounds, repeats, together },
    min_gain: options.minGain,
    quality_tokens: options.qualityTokens,
    quality_depth: options.qualityDepth,
    max_time: maxTime && `${durationOf("--max-time", maxTime)}ms`,
  };
}

import { join } from "node:path";
import { argument, canonicalJson, checkArguments, type WorkOptions } from "@lanegate/core";
import { resolveUserPath, sha256, writeFileDurably } from "@lanegate/host";
import { labelOf, type SearchOptions, type SearchSpec, search, type Visit } from "@lanegate/search";
import { planRounds } from "../compare/plan.js";
import { compareSettingsSchema } from "../compare/settings.js";
import { openEnergyMeter } from "../load/energy.js";
import { LOAD_METRICS } from "../load/metrics.js";
import { writeCampaign } from "./campaign.js";
import { formatTuneFigure } from "./figures.js";
import { fileStamps, planEndpointTune, type TunePlan, type TuneRequest } from "./plan.js";
import type { EndpointTune } from "./stored.js";
import { commandLineOf, fillServer } from "./template.js";
import { serverTrial } from "./trial.js";
import { briefly, headlineOf, warningsOf } from "./words.js";

const MIB = 2 ** 20;

export interface EndpointTuneOptions extends TuneRequest, WorkOptions, Pick<SearchOptions, "budgetMs" | "part"> {
  /** Keeps each measurement, the logs and the result. By default `tune-HASH`, which is the same for the same search. */
  readonly outDir?: string | undefined;
  readonly tryAll?: boolean | undefined;
  /** Told of each setting's first look, in one line. */
  readonly onSetting?: (line: string) => void;
}

const { anything, callback, flag, map, path } = argument;
const optionsArgument = argument.options({
  ...{ server: anything, axes: map, baseline: map, settings: map, cwd: path, outDir: path },
  ...{ budgetMs: argument.number, part: map, tryAll: flag, onSetting: callback },
});

/** Finds the server's best setting within the limits, confirms it against the baseline, and writes its campaign. */
export async function tuneEndpoint(options: EndpointTuneOptions): Promise<EndpointTune> {
  checkArguments("tuneEndpoint", {
    options: [optionsArgument, options],
    "options.axes": [argument.object, options?.axes],
  });
  const { axes, tryAll, budgetMs, part, signal, onProgress } = options;
  const plan = planEndpointTune(options);
  const { template, settings, grid, baseline, cwd } = plan;
  const { goal, quality = "same" } = settings;
  const rounds = await planRounds({ ...compareSettingsSchema.parse({}), ...settings, goal: [goal], quality }, cwd);
  const identity = {
    command: template,
    "programs and models": fileStamps(
      [...grid, ...(baseline ? [baseline] : [])].map((each) => fillServer(template, each)),
      cwd,
    ),
    goal,
    loads: [rounds.points, rounds.questions, settings.extra_body],
    quality: [rounds.quality, settings.quality === undefined && settings.max_drift !== undefined],
  };
  const dir = resolveUserPath(
    options.outDir ?? `tune-${sha256(canonicalJson({ identity, axes, baseline })).slice(0, 8)}`,
    cwd,
  );

  const best = LOAD_METRICS[goal].better === "higher" ? "highest" : "lowest";
  const onVisit = ({ phase, setting, out, figures }: Visit): void => {
    const finding = [figures && formatTuneFigure(goal, figures[goal]), out && briefly(out.reason)].filter(Boolean);
    if (phase === "screen") options.onSetting?.(`${labelOf(setting)}: ${finding.join("; ")}`);
  };
  const energy = await openEnergyMeter();
  const found = await search(
    { axes, best, baseline, limits: limitsOf(plan), tryAll },
    serverTrial({ ...plan, rounds, dir, energy }),
    { dir, identity, budgetMs, part, signal, onProgress, onVisit },
  ).finally(() => energy.close());

  const { verdict, chosen, leader, gain, rows } = found;
  const headline = headlineOf(found, goal);
  const server = chosen && fillServer(template, chosen);
  const result: EndpointTune = {
    schema_version: 1,
    kind: "endpoint_tune",
    verdict,
    headline,
    gates: [
      { id: "best_setting", verdict, mandatory: true, observed: found.conclusion, threshold: null, reason: headline },
    ],
    warnings: warningsOf(found, baseline ?? grid[0]),
    ...{ goal, loads: rounds.points, baseline: found.baseline, leader, chosen, gain, server },
    command: server && commandLineOf(server),
    campaign: await writeCampaign(plan, found, dir),
    rows,
    starts: found.visits.length,
    spent_ms: Math.round(found.spentMs),
    out_dir: dir,
  };
  if (part === undefined) await writeFileDurably(join(dir, "tune.json"), `${JSON.stringify(result, null, 2)}\n`);
  return result;
}

function limitsOf({ settings }: TunePlan): SearchSpec["limits"] {
  const given = [
    ["drift", settings.max_drift],
    ["latency", settings.max_latency_ms],
    ["memory", settings.max_memory_bytes && settings.max_memory_bytes / MIB],
    ["card-memory", settings.max_card_memory_bytes && settings.max_card_memory_bytes / MIB],
  ] as const;
  return Object.fromEntries(
    given.flatMap(([name, most]) =>
      most ? [[name, { most, format: (value: number) => formatTuneFigure(name, value) }]] : [],
    ),
  );
}

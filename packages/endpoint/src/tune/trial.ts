import { join } from "node:path";
import { LanegateError, overallVerdict, parseWith } from "@lanegate/core";
import { readDocument, sha256, writeFileDurably } from "@lanegate/host";
import { labelOf, type Measurement, type Trial, type TrialRequest, thisHost } from "@lanegate/search";
import type { ComparePlan } from "../compare/stored.js";
import type { EnergyMeter } from "../load/energy.js";
import { measurePoint } from "../load/measure.js";
import { LOAD_METRICS } from "../load/metrics.js";
import type { PointSample } from "../load/point.js";
import { type LoadServer, ServerFailed, withLoadServer } from "../load/server.js";
import type { LoadTarget } from "../load/target.js";
import { examineAgainst, recordReference } from "../quality/examine.js";
import { judgeQuality } from "../quality/judge.js";
import { qualitySheetSchema } from "../quality/sheet.js";
import { figuresOf, overLoads } from "./figures.js";
import type { TunePlan } from "./plan.js";
import { fillServer } from "./template.js";

export interface TrialContext extends TunePlan {
  readonly rounds: Pick<ComparePlan, "points" | "questions" | "quality">;
  readonly dir: string;
  readonly energy: EnergyMeter;
}

/** Starts the server at a setting, and sends each load once for each sample. A first look checks its quality too. */
export function serverTrial(context: TrialContext): Trial {
  const { template, settings, cwd, dir } = context;
  return async (request) => {
    const { setting, signal } = request;
    const logPath = join(dir, "logs", logNameOf(labelOf(setting)));
    const options = { cwd, signal, logPath, timeoutMs: settings.request_timeout, extraBody: settings.extra_body };
    try {
      return await withLoadServer(fillServer(template, setting), options, (server) =>
        measure(context, server, request),
      );
    } catch (error) {
      const isAbsent = error instanceof LanegateError && error.code === "program_not_found";
      if (!(error instanceof ServerFailed) && !isAbsent) throw error;
      return { scores: [], out: { outcome: "failed", reason: error.message } };
    }
  };
}

function logNameOf(label: string): string {
  return `${label.replace(/[^\w=.-]+/g, "_").slice(0, 80)}-${sha256(label).slice(0, 4)}.log`;
}

async function measure(context: TrialContext, server: LoadServer, request: TrialRequest): Promise<Measurement> {
  const { rounds, energy, settings } = context;
  const options = { repeats: request.samples, pid: server.pid, questions: rounds.questions, energy };
  const loads: PointSample[] = [];
  for (const point of rounds.points) loads.push(await server.use((target) => measurePoint(target, point, options)));

  const waveOf = (at: number): PointSample[] => loads.map((load) => ({ ...load, waves: load.waves.slice(at, at + 1) }));
  const scores = Array.from(
    { length: request.samples },
    (_none, at) => overLoads(settings.goal, waveOf(at)) ?? [],
  ).flat();
  const figures = figuresOf(loads);
  if (scores.length === 0) {
    const reason = `${LOAD_METRICS[settings.goal].title} could not be measured; try longer answers, or another goal`;
    return { scores, figures, out: { outcome: "unmeasured", reason } };
  }
  if (request.phase !== "screen") return { scores, figures };
  const quality = await server.use((target) => checkQuality(context, target, request.isBaseline));
  return { scores, ...quality, figures: { ...figures, ...quality.figures } };
}

/** Each host has a reference of its own, since another card rounds differently. */
async function checkQuality(
  { rounds: { quality }, settings, dir }: TrialContext,
  target: LoadTarget,
  isBaseline: boolean,
): Promise<Omit<Measurement, "scores">> {
  if (quality === null) return {};
  const path = join(dir, "references", `${encodeURIComponent(thisHost())}.json`);
  if (isBaseline) {
    await writeFileDurably(path, JSON.stringify(await recordReference(target, quality.test)));
    return { figures: { drift: 0 } };
  }
  const reference = parseWith(qualitySheetSchema, await readDocument(path));
  const { gates, figures } = judgeQuality(reference, await examineAgainst(target, reference), quality.level);
  const drifts = [figures.short, figures.deep].flatMap((drift) => drift?.kl.value ?? []);
  const found = { figures: { drift: drifts.length > 0 ? Math.max(...drifts) : null }, detail: figures.level };
  const verdict = overallVerdict(gates);
  if (verdict === "pass" || (settings.quality === undefined && settings.max_drift !== undefined)) return found;
  const reason = gates.find((gate) => gate.mandatory && gate.verdict === verdict)?.reason ?? "";
  return { ...found, out: { outcome: verdict === "fail" ? "over_limit" : "unmeasured", reason } };
}

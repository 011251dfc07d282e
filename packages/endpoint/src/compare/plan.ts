import { argument, checkArguments } from "@lanegate/core";
import { resolveUserPath } from "@lanegate/host";
import type { ServerSpec } from "@lanegate/schema";
import { z } from "zod";
import { type CampaignFacts, factsSchema, type PlanOptions, PROFILES, planOptionsSchema } from "../abba/plan.js";
import { hostFacts } from "../decode/facts.js";
import { loadPoints } from "../load/point.js";
import { loadQualityPrompts } from "../quality/prompts.js";
import { identifyServer } from "../server/identity.js";
import { STANDARD_SUITE } from "../suite/standard.js";
import type { CompareSection, compareSettingsSchema } from "./settings.js";
import type { ArmName, ComparePlan } from "./stored.js";

/** Applies the settings, and reads the user's prompts. */
export async function planRounds(
  settings: z.output<typeof compareSettingsSchema>,
  baseDir: string,
): Promise<Omit<ComparePlan, ArmName | "record">> {
  const { quality: level, depth } = settings;
  const prompts = await loadQualityPrompts(settings.suite && resolveUserPath(settings.suite, baseDir));
  // A prompt with an expected answer tends to get a short one.
  const open = prompts.filter(({ expect }) => expect === null);
  const test = {
    prompts,
    tokens: settings.quality_tokens,
    depth: settings.quality_depth ?? (Math.max(...depth) || null),
  };
  return {
    host: hostFacts(),
    points: loadPoints(settings),
    goals: [...new Set(settings.goal)],
    hold: [...new Set(settings.hold)],
    margin_pct: settings.margin,
    min_gain_pct: settings.min_gain,
    rounds: settings.rounds,
    repeats: settings.repeats ?? null,
    max_time_ms: settings.max_time,
    together: settings.together,
    request_timeout_ms: settings.request_timeout,
    extra_body: settings.extra_body,
    questions: (open.length > 0 ? open : STANDARD_SUITE).map(({ prompt }) => prompt),
    quality: level === "off" ? null : { level, test },
  };
}

/** A campaign's comparison, with both servers' files hashed. It starts nothing. */
export async function planComparison(
  section: CompareSection,
  campaign: CampaignFacts,
  options: PlanOptions,
): Promise<ComparePlan> {
  checkArguments("planComparison", {
    section: [z.object({ control: argument.object, candidate: argument.object, max_time: z.number() }), section],
    campaign: [factsSchema, campaign],
    options: [planOptionsSchema, options],
  });
  const { profile, baseline } = campaign;
  const { baseDir: cwd, signal, onProgress } = options;
  const arm = async (server: ServerSpec): Promise<ComparePlan[ArmName]> => ({
    server,
    libraries: {},
    ...(await identifyServer(server, { cwd, signal, onProgress })),
  });
  const record = {
    workload: { prompts: [...STANDARD_SUITE], max_tokens: PROFILES[profile].maxTokens, request: section.extra_body },
    baseline: baseline
      ? {
          record_id: baseline.record_id ?? null,
          tokens_per_second: baseline.tokens_per_second,
          formula: baseline.formula,
        }
      : null,
  };
  return {
    ...(await planRounds(section, cwd)),
    control: await arm(section.control),
    candidate: await arm(section.candidate),
    record: section.record ? record : null,
  };
}

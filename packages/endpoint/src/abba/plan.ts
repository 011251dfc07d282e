import { argument, canonicalJson, checkArguments, counted, type WorkOptions } from "@lanegate/core";
import { resolveUserPath, sha256 } from "@lanegate/host";
import type { Campaign, DecodeWorkload, EndpointPlan, EndpointSection, Identities } from "@lanegate/schema";
import { storedServerSchema } from "@lanegate/schema";
import { z } from "zod";
import { readBench } from "../bench/store.js";
import { hostFacts } from "../decode/facts.js";
import { EndpointError } from "../errors.js";
import { hashOnce, identifyServer } from "../server/identity.js";
import { loadSuite } from "../suite/load.js";
import { armArgument } from "./arguments.js";

type Arm = EndpointPlan["control"];

/** What the comparison takes from the rest of a campaign. */
export type CampaignFacts = Pick<Campaign, "profile" | "model" | "quantization" | "baseline">;

export interface PlanOptions extends WorkOptions {
  /** Where relative paths start, and where the servers run. */
  readonly baseDir: string;
}

const parsedSectionSchema = z.object({
  control: storedServerSchema,
  candidate: storedServerSchema,
  max_tokens: z.int().positive().optional(),
  thresholds: z.object({}, { error: "is missing; parse the section with endpointSectionSchema" }),
});
export const factsSchema = z.object({ profile: z.enum(["lab", "quick"]) });
export const planOptionsSchema = argument.looseOptions().and(z.object({ baseDir: z.string() }));

export const PROFILES = { lab: { maxTokens: 512, idleGapMs: 60_000 }, quick: { maxTokens: 112, idleGapMs: 1000 } };
const WINS = { needed: 9, of: 13 };
const REQUEST_TIMEOUT_MS = 10 * 60_000;
// With fewer, no interval reaches 95%.
export const LEAST_PROMPTS = 6;

/** Applies defaults, reads the suite and the teacher, and hashes both servers. It starts nothing. */
export async function planAbba(
  section: EndpointSection,
  campaign: CampaignFacts,
  options: PlanOptions,
): Promise<EndpointPlan> {
  checkArguments("planAbba", {
    section: [parsedSectionSchema, section],
    campaign: [factsSchema, campaign],
    options: [planOptionsSchema, options],
  });
  const { thresholds } = section;
  const { baseline } = campaign;
  const profile = PROFILES[campaign.profile];
  const prompts = await loadSuite(section.suite && resolveUserPath(section.suite, options.baseDir));
  const minPromptsWon = thresholds.min_prompts_won ?? Math.ceil((prompts.length * WINS.needed) / WINS.of);
  const needed = Math.max(minPromptsWon, LEAST_PROMPTS);
  if (prompts.length < needed) {
    throw new EndpointError(
      "bad_suite",
      `the suite has ${counted(prompts.length, "prompt")}, and the gates cannot pass with fewer than ${needed}`,
    );
  }
  const workload = { prompts, max_tokens: section.max_tokens ?? profile.maxTokens, request: section.extra_body ?? {} };
  return {
    model: campaign.model ?? null,
    quantization: campaign.quantization ?? null,
    host: hostFacts(),
    control: await planArm(section.control, options),
    candidate: await planArm(section.candidate, options),
    workload,
    idle_gap_ms: section.idle_gap ?? profile.idleGapMs,
    request_timeout_ms: section.request_timeout ?? REQUEST_TIMEOUT_MS,
    teacher: section.teacher ? await readTeacher(resolveUserPath(section.teacher, options.baseDir), workload) : null,
    rules: {
      min_prompts_won: minPromptsWon,
      min_cycle_saving_ms: thresholds.min_cycle_saving,
      max_acceptance_drift_points: thresholds.max_acceptance_drift_points,
      within_noise: thresholds.within_noise,
      baseline: baseline
        ? {
            record_id: baseline.record_id ?? null,
            tokens_per_second: baseline.tokens_per_second,
            formula: baseline.formula,
          }
        : null,
    },
  };
}

async function planArm({ libraries = [], ...server }: EndpointSection["control"], options: PlanOptions): Promise<Arm> {
  const { baseDir: cwd, signal, onProgress } = options;
  const hashed: Record<string, string> = {};
  for (const path of libraries) hashed[path] = await hashOnce(resolveUserPath(path, cwd));
  return { server, libraries: hashed, ...(await identifyServer(server, { cwd, signal, onProgress })) };
}

async function readTeacher(path: string, workload: DecodeWorkload): Promise<EndpointPlan["teacher"]> {
  const teacher = await readBench(path);
  const refuse = (why: string): never => {
    throw new EndpointError("bad_suite", `the teacher ${path} ${why}`);
  };
  const cap = teacher.workload.max_tokens;
  if (cap < workload.max_tokens) refuse(`stops at ${cap} tokens, and the legs go on to ${workload.max_tokens}`);
  const answers = workload.prompts.map(({ id, prompt }) => {
    const asked = teacher.workload.prompts.find((other) => other.prompt === prompt);
    const row = teacher.pass.rows.find(({ prompt_id }) => prompt_id === asked?.id);
    return row ? { prompt_id: id, text: row.text, token_ids: row.token_ids } : refuse(`has no answer to prompt ${id}`);
  });
  return { max_tokens: cap, answers };
}

export function armIdentities(role: string, { files, libraries, variables }: Arm): Identities {
  const named = Object.entries({ file: files, library: libraries, variable: variables });
  return Object.fromEntries(
    named.flatMap(([kind, values]) =>
      Object.entries(values).map(([name, value]) => [`${role} ${kind} ${name}`, value]),
    ),
  );
}

export async function identifyArm(role: string, { server, libraries }: Arm, options: PlanOptions): Promise<Identities> {
  return armIdentities(role, await planArm({ ...server, libraries: Object.keys(libraries) }, options));
}

/** Hashes both servers' files again, each under a name that can be shown if it has changed. */
export async function identifyAbba(
  plan: Pick<EndpointPlan, "control" | "candidate">,
  options: PlanOptions,
): Promise<Identities> {
  checkArguments("identifyAbba", {
    plan: [z.object({ control: armArgument, candidate: armArgument }), plan],
    options: [planOptionsSchema, options],
  });
  return {
    ...(await identifyArm("control", plan.control, options)),
    ...(await identifyArm("candidate", plan.candidate, options)),
  };
}

/** Names the candidate by its settings and its files' contents, wherever those lie. */
export function candidateDigest(plan: Pick<EndpointPlan, "candidate">, baseDir: string): string {
  checkArguments("candidateDigest", {
    plan: [z.object({ candidate: armArgument }), plan],
    baseDir: [argument.text, baseDir],
  });
  const { candidate } = plan;
  const hashed = Object.keys({ ...candidate.files, ...candidate.libraries }).map(
    (path) => `${resolveUserPath(path, baseDir)}/`,
  );
  const isHashed = (part: string): boolean =>
    hashed.some((path) => path.startsWith(`${resolveUserPath(part, baseDir)}/`));
  const unplaced = (word: string): string => word.replace(/[^=:]+/g, (part) => (isHashed(part) ? "" : part));
  const { command = [], env = {} } = candidate.server;
  const settings = [
    ...command.slice(1),
    ...Object.entries({ ...env, ...candidate.variables })
      .map((pair) => pair.join("="))
      .sort(),
  ];
  const hashes = [...Object.values(candidate.files), ...Object.values(candidate.libraries)].sort();
  return sha256(canonicalJson({ settings: settings.map(unplaced), hashes }));
}

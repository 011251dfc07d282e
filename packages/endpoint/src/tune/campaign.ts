import { existsSync } from "node:fs";
import { isAbsolute, join, relative, resolve } from "node:path";
import { shellWord } from "@lanegate/core";
import { readText, writeFileDurably } from "@lanegate/host";
import type { ServerSpec } from "@lanegate/schema";
import { labelOf, type SearchResult, type Setting } from "@lanegate/search";
import { Document, isSeq, visit } from "yaml";
import { qualityLevelSchema } from "../quality/judge.js";
import type { TunePlan } from "./plan.js";
import { fillServer } from "./template.js";
import { SPEEDS, tradeOffs } from "./words.js";

const NAMES_A_MODEL = /^(-m|--model(-path)?|serve)$/;

/** Writes the campaign that would prove the leader against the baseline. One that differs is never written over. */
export async function writeCampaign(plan: TunePlan, found: SearchResult, dir: string): Promise<string | null> {
  const { leader, baseline, conclusion } = found;
  if (leader === null || baseline === null || labelOf(leader) === labelOf(baseline) || conclusion === "baseline_best")
    return null;
  const text = campaignText(plan, found, { leader, baseline }, dir);
  for (let number = 1; ; number++) {
    const path = join(dir, number === 1 ? "campaign.yaml" : `campaign-${number}.yaml`);
    if (!existsSync(path)) await writeFileDurably(path, text);
    if ((await readText(path)) === text) return path;
  }
}

function campaignText(
  plan: TunePlan,
  found: SearchResult,
  arms: Record<"leader" | "baseline", Setting>,
  dir: string,
): string {
  const { template, settings, cwd } = plan;
  const { prompt, depth, output, users, goal, suite, quality_tokens, quality_depth, extra_body } = settings;
  const arm = (setting: Setting): object => declarationOf(fillServer(template, setting), cwd, dir);
  const lost = tradeOffs(found).map(([name]) => name);
  const isOnCpu =
    found.visits.some(({ figures }) => figures?.memory) &&
    !found.visits.some(({ figures }) => figures?.["card-memory"]);
  const document = new Document(
    {
      lane: `${labelOf(arms.leader)} against ${labelOf(arms.baseline)}`,
      profile: "lab",
      devices: isOnCpu ? "cpu" : undefined,
      compare: {
        control: arm(arms.baseline),
        candidate: arm(arms.leader),
        ...{ prompt, depth, output, users },
        goal: found.conclusion === "best_within_limits" ? undefined : goal,
        hold: SPEEDS.filter((name) => !lost.includes(name)),
        quality: qualityOf(plan, found, arms.leader),
        suite: suite && fromFolder(suite, cwd, dir),
        ...{ quality_tokens, quality_depth },
        extra_body: Object.keys(extra_body).length > 0 ? extra_body : undefined,
        record: false,
      },
    },
    { aliasDuplicateObjects: false },
  );
  visit(document, (_key, node) => void (isSeq(node) && Object.assign(node, { flow: true })));
  document.commentBefore = [
    " What `lanegate endpoint tune` found. Prove it with `lanegate prepare`, `freeze` and `run`.",
    " `profile: quick` shortens the idle check, and `record: true` also measures a leaderboard record.",
    ...(lost.length > 0 ? [` \`hold\` leaves out what the search showed to be worse: ${lost.join(", ")}.`] : []),
  ].join("\n");
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}

/** A campaign has no limit on drift alone, so it then holds the level that the leader met, though never `exact`. */
function qualityOf({ settings }: TunePlan, { visits }: SearchResult, leader: Setting): string {
  if (settings.quality !== undefined || settings.max_drift === undefined) return settings.quality ?? "same";
  const met = visits.find(({ setting, detail }) => detail && labelOf(setting) === labelOf(leader))?.detail;
  return qualityLevelSchema.safeParse(met === "exact" ? "same" : met).data ?? "off";
}

function fromFolder(path: string, cwd: string, dir: string): string {
  if (isAbsolute(path) || path.startsWith("~")) return path;
  const moved = relative(dir, resolve(cwd, path));
  return moved.startsWith(".") ? moved : `./${moved}`;
}

/** A campaign's servers start in its own folder, so the paths that started from `cwd` are written from there. */
function declarationOf(
  { command = [], stop, env, ready_timeout, ...rest }: ServerSpec,
  cwd: string,
  dir: string,
): object {
  const moved = (word: string, at = 1, words: readonly string[] = []): string => {
    const before = words[at - 1] ?? "";
    if (/^-\w*c$/.test(before) && word.includes(" ")) return `cd ${shellWord(relative(dir, cwd) || ".")} && ${word}`;
    const [, flag = "", value = word] = /^(--?[\w-]+=)(.*)$/s.exec(word) ?? [];
    const looksLikePath =
      value.includes("/") || (at > 0 && (/\.[a-z]/i.test(value) || NAMES_A_MODEL.test(flag.slice(0, -1) || before)));
    return looksLikePath && existsSync(resolve(cwd, value)) ? flag + fromFolder(value, cwd, dir) : word;
  };
  return {
    command: command.map(moved),
    stop: stop?.map(moved),
    env: env && Object.fromEntries(Object.entries(env).map(([name, value]) => [name, moved(value)])),
    ready_timeout: ready_timeout && `${ready_timeout}ms`,
    ...rest,
  };
}

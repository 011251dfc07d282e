import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { errorCodeOf, expandHome, sha256, unreadableFile, writeFileDurably } from "@lanegate/host";
import type { KvRun } from "@lanegate/schema";
import { KvError } from "../errors.js";
import type { Scrape } from "../telemetry/metrics.js";
import type { WatchedStage } from "../telemetry/watch.js";
import type { Exchange } from "../traffic/sender.js";

export const ANALYSIS_FILE = "analysis.json";
const PLAN_FILE = "plan.json";
const WRITTEN =
  /^(?:analysis|plan|before|warm|control|pressure|changed)(?:\.json|-log\.txt|-text\.json|-metrics-\d+\.prom)$/;

export interface EvidenceFolder {
  readonly files: KvRun["files"];
  /** Written before any traffic, so that the thresholds are fixed before the results are seen. */
  savePlan(plan: Pick<KvRun, "server" | "plan">, baseline: readonly Scrape[]): Promise<void>;
  saveStage(name: string, watched: WatchedStage, texts: readonly Exchange[] | null): Promise<void>;
  saveAnalysis(analysis: object): Promise<void>;
}

function prettyJson(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}

async function requireUnused(dir: string): Promise<void> {
  const names = await readdir(dir).catch((cause) => {
    if (errorCodeOf(cause) === "ENOENT") return [];
    if (errorCodeOf(cause) === "ENOTDIR") throw new KvError("out_dir_used", `${dir} is not a folder`);
    throw unreadableFile(dir, cause);
  });
  const taken = names.find((name) => WRITTEN.test(name));
  if (taken === undefined) return;
  throw new KvError("out_dir_used", `${dir} already holds ${taken}, which is never overwritten; give another folder`);
}

/** With no folder, nothing is written and no file is listed. */
export async function openEvidenceFolder(given: string | undefined): Promise<EvidenceFolder> {
  const dir = given && expandHome(given);
  if (dir !== undefined) await requireUnused(dir);
  const files: KvRun["files"] = [];
  const save = async (path: string, text: string): Promise<void> => {
    if (dir === undefined) return;
    await writeFileDurably(join(dir, path), text);
    files.push({ path, sha256: sha256(text), bytes: Buffer.byteLength(text) });
  };
  const saveMetrics = async (name: string, pages: readonly Scrape[]): Promise<void> => {
    for (const [at, { text }] of pages.entries()) await save(`${name}-metrics-${at + 1}.prom`, text);
  };
  return {
    files,
    async savePlan(plan, baseline) {
      await save(PLAN_FILE, prettyJson(plan));
      await saveMetrics("before", baseline);
    },
    async saveStage(name, { stage, logLines, metrics }, texts) {
      await save(`${name}.json`, prettyJson(stage));
      if (logLines.length > 0) await save(`${name}-log.txt`, `${logLines.join("\n")}\n`);
      await saveMetrics(name, metrics);
      if (texts === null) return;
      const whole = texts.map(({ receipt: { id }, prompt: { messages }, reply }) => ({
        id,
        messages,
        reasoning: reply?.reasoning ?? null,
        answer: reply?.text ?? null,
      }));
      await save(`${name}-text.json`, prettyJson(whole));
    },
    async saveAnalysis(analysis) {
      if (dir !== undefined) await writeFileDurably(join(dir, ANALYSIS_FILE), prettyJson(analysis));
    },
  };
}

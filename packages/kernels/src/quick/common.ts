import { readdir, rm, stat, utimes } from "node:fs/promises";
import { join } from "node:path";
import { type Gate, overallVerdict, type Verdict, type WorkOptions } from "@lanegate/core";
import { userDir } from "@lanegate/host";
import type { CampaignCandidate, KernelFigures, KernelMismatch, KernelPlan, KernelSection } from "@lanegate/schema";
import { diagnosesOf, type Findings } from "../judge/cards.js";
import { troubleHeadline } from "../judge/headlines.js";
import { compilerWarningsOf } from "../judge/judge.js";
import type { Lane } from "../lane/lane.js";
import { prepareLane } from "../lane/prepare.js";
import { ROLES } from "../roles.js";
import { locateCorpus } from "../workload/corpus.js";

const CORPORA_KEPT = 6;

export interface QuickOptions extends WorkOptions {
  /** Where the section's relative paths start. The working directory by default. */
  readonly baseDir?: string;
  /** By index, PCI address or UUID. By default the backend's first card. */
  readonly devices?: readonly string[];
  /** Where corpora are kept. By default the user's cache, which keeps the last few. */
  readonly cacheDir?: string;
}

export interface TimedOptions extends QuickOptions {
  /** Awaited before a candidate is loaded. What it returns is told how that ended. */
  readonly onAttempt?: (candidate: CampaignCandidate) => Promise<{ conclude(outcome: string): Promise<void> }>;
}

export interface QuickResult {
  readonly verdict: Verdict;
  readonly headline: string;
  readonly gates: Gate[];
  readonly warnings: string[];
  readonly figures: KernelFigures;
  readonly mismatches: KernelMismatch[];
  /** The mismatches in words. */
  readonly diagnoses: string[][];
  /** What the compiler and the workers printed. */
  readonly outputs: { source: string; text: string }[];
}

/** Outside a campaign NaNs are compared by class unless the section says otherwise, and the corpus is not audited. */
export async function prepareQuickly(section: KernelSection, options: QuickOptions): Promise<Lane> {
  const {
    baseDir = process.cwd(),
    cacheDir = join(userDir("cache"), "corpora"),
    devices,
    signal,
    onProgress,
  } = options;
  const context = { section: { ...section, nan: section.nan ?? "class" }, baseDir, cacheDir, signal, onProgress };
  const lane = await prepareLane({ ...context, devices, profile: "quick", audit: false });
  if (options.cacheDir === undefined && lane.plan.gather !== null) {
    const { dir, cached } = await locateCorpus(context, cacheDir);
    // The cache is a convenience, and another command may be tidying it too.
    if (cached) await keepRecent(cacheDir, dir).catch(() => {});
  }
  return lane;
}

async function keepRecent(cacheDir: string, used: string): Promise<void> {
  await utimes(used, new Date(), new Date());
  const dirs = (await readdir(cacheDir))
    .filter((name) => name.startsWith("corpus-"))
    .map((name) => join(cacheDir, name));
  const aged = await Promise.all(dirs.map(async (dir) => ({ dir, usedMs: (await stat(dir)).mtimeMs })));
  for (const { dir } of aged.sort((a, b) => b.usedMs - a.usedMs).slice(CORPORA_KEPT))
    await rm(dir, { recursive: true });
}

export function resultOf(plan: KernelPlan, findings: Findings, passHeadline: () => string): QuickResult {
  const { gates, figures, cards } = findings;
  const verdict = overallVerdict(gates);
  const outputs = [
    { source: "the compiler", text: compilerWarningsOf(plan).join("\n") },
    ...cards.flatMap(({ card }) => ROLES.map((arm) => ({ source: `the ${arm}`, text: card[arm]?.output ?? "" }))),
  ];
  return {
    verdict,
    headline: verdict === "pass" ? passHeadline() : troubleHeadline(plan, gates),
    gates,
    warnings: [...findings.warnings, ...(verdict === "pass" ? nanWarnings(plan, findings) : [])],
    figures,
    mismatches: cards.flatMap(({ card }) => card.mismatches),
    diagnoses: diagnosesOf(findings).map(({ finding, causes, inputs }) => [finding, ...causes, ...inputs]),
    outputs: outputs.filter(({ text }) => text.trim() !== ""),
  };
}

/** A campaign compares raw bits by default, and this is the last chance to learn that before its one run. */
function nanWarnings({ exactness }: KernelPlan, { cards }: Findings): string[] {
  const trials = cards.flatMap(({ card }) => [...card.pre_timing, ...card.post_timing]);
  const differ = trials.some(
    ({ control: [first], candidate: [second] }) => first && first.bits_sha256 !== second?.bits_sha256,
  );
  const warning =
    "the candidate's NaNs have other bits than the control's: a campaign fails on that unless it sets `nan: class`";
  return differ && exactness.ulp_tolerance === null ? [warning] : [];
}

/** `gather, 8 x 10 x 3072, bf16` */
export function describeWorkload({ gather, workload }: KernelPlan): string {
  if (gather === null) return workload.tensors.map(({ name, shape }) => `${name}[${shape.join(", ")}]`).join(", ");
  return `${gather.op}, ${gather.tokens} x ${gather.topk} x ${gather.hidden}, ${gather.dtype}`;
}

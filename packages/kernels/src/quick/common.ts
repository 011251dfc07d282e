import { join } from "node:path";
import { type Gate, overallVerdict, type Verdict, type WorkOptions } from "@lanegate/core";
import { userDir } from "@lanegate/host";
import type {
  ArmRole,
  CampaignCandidate,
  KernelFigures,
  KernelMismatch,
  KernelPlan,
  KernelSection,
} from "@lanegate/schema";
import type { Workshop } from "../arms/workshop.js";
import { diagnosesOf, type Findings } from "../judge/cards.js";
import { troubleHeadline } from "../judge/headlines.js";
import { armWarningsOf, compilerWarningsOf } from "../judge/judge.js";
import { untriedWarnings } from "../judge/untried.js";
import { stockWorkshop } from "../lane/cards.js";
import type { Lane } from "../lane/lane.js";
import { prepareLane } from "../lane/prepare.js";
import { operationOf } from "../operation/registry.js";
import { ROLES } from "../roles.js";

export interface QuickOptions extends WorkOptions {
  /** Where the section's relative paths start. The working directory by default. */
  readonly baseDir?: string;
  /** By index, PCI address or UUID. By default the backend's first card. */
  readonly devices?: readonly string[];
  /** Where corpora are kept. By default the user's cache, which keeps the last few. */
  readonly cacheDir?: string;
  /** @internal */
  readonly workshop?: Workshop;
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
export async function prepareQuickly(
  section: KernelSection,
  options: QuickOptions,
  roles: readonly ArmRole[] = ROLES,
): Promise<Lane> {
  const {
    baseDir = process.cwd(),
    cacheDir = join(userDir("cache"), "corpora"),
    devices,
    signal,
    onProgress,
    workshop,
  } = options;
  const context = {
    section: { ...section, nan: section.nan ?? "class" },
    isNanAssumed: section.nan === undefined,
    baseDir,
    cacheDir,
    signal,
    onProgress,
    workshop,
  };
  stockWorkshop(context, roles);
  const lane = await prepareLane({ ...context, devices, profile: "quick", audit: false });
  // The cache is a convenience, and another command may be tidying it too.
  if (options.cacheDir === undefined)
    await operationOf(section)
      .tidy?.(context)
      .catch(() => {});
  return lane;
}

export function resultOf(
  { plan, options }: Pick<Lane, "plan" | "options">,
  findings: Findings,
  passHeadline: () => string,
): QuickResult {
  const { gates, figures, cards, cases } = findings;
  const verdict = overallVerdict(gates);
  const outputs = [
    { source: "the compiler", text: compilerWarningsOf(plan).join("\n") },
    ...cards.flatMap((card) =>
      ROLES.map((arm) => ({ source: `the ${arm}`, text: card.cases.at(-1)?.card[arm]?.output ?? "" })),
    ),
  ];
  return {
    verdict,
    headline: verdict === "pass" ? passHeadline() : troubleHeadline(plan, gates),
    gates,
    warnings: [
      ...armWarningsOf(plan),
      ...findings.warnings,
      ...(verdict === "pass"
        ? [
            ...(options.isNanAssumed ? nanWarnings(plan, findings) : []),
            ...untriedWarnings(
              plan,
              cases.map(({ card }) => card),
            ),
          ]
        : []),
    ],
    figures,
    mismatches: cases.flatMap(({ card }) => card.mismatches),
    diagnoses: diagnosesOf(findings).map(({ finding, causes, inputs }) => [finding, ...causes, ...inputs]),
    outputs: outputs.filter(({ text }) => text.trim() !== ""),
  };
}

/** A campaign compares raw bits by default, and this is the last chance to learn that before its one run. */
function nanWarnings({ exactness }: KernelPlan, { cases }: Findings): string[] {
  const trials = cases.flatMap(({ card }) => [...card.pre_timing, ...card.post_timing]);
  const differ = trials.some(
    ({ control: [first], candidate: [second] }) =>
      first && first.bits_sha256 !== second?.bits_sha256 && first.values_sha256 === second?.values_sha256,
  );
  const warning =
    "the candidate's NaNs have other bits than the control's: a campaign fails on that unless it sets `nan: class`";
  return differ && exactness.ulp_tolerance === null ? [warning] : [];
}

/** `gather, 8 x 10 x 3072, bf16` */
export function describeWorkload({ gather, problem, workload }: KernelPlan): string {
  if (problem !== undefined) return problem.file;
  if (gather === null) return workload.tensors.map(({ name, shape }) => `${name}[${shape.join(", ")}]`).join(", ");
  return `${gather.op}, ${gather.tokens} x ${gather.topk} x ${gather.hidden}, ${gather.dtype}${gather.arithmetic === "fused" ? ", fused" : ""}`;
}

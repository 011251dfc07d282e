import type { Verdict } from "@lanegate/core";
import { keyOf, type Setting } from "./axes.js";
import { type Gain, WORTHWHILE } from "./confirm.js";
import { worthTrying } from "./screen.js";
import type { Session } from "./session.js";
import { contendersOf, type Standing, scoreOf, standingsOf } from "./standings.js";
import type { Visit } from "./trial.js";

export interface SearchRow {
  readonly setting: Setting;
  /** `skipped` was ruled out by the settings around it; `untried` was not reached. */
  readonly outcome: "best" | "slower" | "over_limit" | "failed" | "unmeasured" | "skipped" | "untried";
  readonly reason: string | null;
  /** The geometric mean of the samples that did the picking. The leader's is partly luck: `gain` is not. */
  readonly score: number | null;
  readonly samples: number;
  readonly figures: Record<string, number | null>;
}

const VERDICTS = {
  /** The leader beat the baseline on fresh measurements. */
  faster: "pass",
  /** The baseline led, or the leader gains under 2% on it. */
  baseline_best: "pass",
  /** The baseline breaks a limit, so the leader is the choice without being faster. */
  best_within_limits: "pass",
  /** The gain is within the noise, or the search was cut short. */
  unconfirmed: "unknown",
  /** Nothing that ran could be judged against the limits, or the baseline did not run. */
  unmeasured: "unknown",
  none_fit: "fail",
  /** Only one part's settings were screened. */
  part_done: "pass",
} as const satisfies Record<string, Verdict>;

export interface SearchResult {
  readonly verdict: Verdict;
  readonly conclusion: keyof typeof VERDICTS;
  /** What to use: the leader if it earned that, or else the baseline if that keeps the limits. */
  readonly chosen: Setting | null;
  readonly leader: Setting | null;
  readonly baseline: Setting | null;
  readonly gain: Gain | null;
  /** The leader, the others that ran by their scores, then the rest. */
  readonly rows: SearchRow[];
  readonly visits: readonly Visit[];
  readonly spentMs: number;
}

export interface Finding {
  readonly baseline: Setting | null;
  readonly leader: Setting | null;
  readonly gain: Gain | null;
}

/** `isAnchored` is false if the baseline did not run on this host, so that nothing here could be compared with it. */
export function resultOf(session: Session, finding: Finding, isAnchored = true): SearchResult {
  const { baseline, leader } = finding;
  const standings = standingsOf(session, baseline);
  const base = standings.find(({ setting }) => isSame(setting, baseline));
  const rows = rowsOf(session, standings, finding);
  const conclusion = !isAnchored
    ? "unmeasured"
    : session.options.part
      ? "part_done"
      : conclusionOf(finding, base, rows);
  const keepsBaseline = base !== undefined && contendersOf([base]).length > 0 && conclusion !== "faster";
  const chosen = conclusion === "part_done" ? null : keepsBaseline ? baseline : leader;
  const { visits } = session;
  return { verdict: VERDICTS[conclusion], conclusion, chosen, ...finding, rows, visits, spentMs: session.spentMs() };
}

export function isSame(one: Setting | null, other: Setting | null): boolean {
  return one !== null && other !== null && keyOf(one) === keyOf(other);
}

function conclusionOf(
  { baseline, leader, gain }: Finding,
  base: Standing | undefined,
  rows: readonly SearchRow[],
): SearchResult["conclusion"] {
  const has = (wanted: SearchRow["outcome"]): boolean => rows.some(({ outcome }) => outcome === wanted);
  if (leader === null) return has("unmeasured") || has("untried") ? "unmeasured" : "none_fit";
  if (isSame(leader, baseline)) return has("untried") ? "unconfirmed" : "baseline_best";
  if (gain === null) return "unconfirmed";
  if (gain.low > 1) return "faster";
  if (base?.out?.outcome === "over_limit") return "best_within_limits";
  return gain.high < WORTHWHILE && base?.out === undefined ? "baseline_best" : "unconfirmed";
}

function rowsOf(session: Session, standings: readonly Standing[], { baseline, leader }: Finding): SearchRow[] {
  const ran = standings.map(({ setting, out, merit, samples, figures }): SearchRow => {
    const outcome = out?.outcome ?? (isSame(setting, leader) ? "best" : "slower");
    const score = merit === null ? null : scoreOf(session.spec, merit);
    return { setting, outcome, reason: out?.reason ?? null, score, samples, figures };
  });
  const tried = new Set(standings.map(({ setting }) => keyOf(setting)));
  const open = new Set(worthTrying(session, baseline).map(keyOf));
  const rest = session.settings
    .filter((setting) => !tried.has(keyOf(setting)))
    .map((setting): SearchRow => {
      const outcome = session.options.part || open.has(keyOf(setting)) ? "untried" : "skipped";
      return { setting, outcome, reason: null, score: null, samples: 0, figures: {} };
    });
  return [...ran.sort((a, b) => Number(b.outcome === "best") - Number(a.outcome === "best")), ...rest];
}

import { median, sum } from "@lanegate/core/stats";
import { keyOf, type Setting } from "./axes.js";
import { hasScores, type Session, visitsOf } from "./session.js";
import type { Measurement, SearchSpec, Visit } from "./trial.js";

/** What the measurements of one setting add up to. */
export interface Standing {
  readonly setting: Setting;
  readonly visits: readonly Visit[];
  /** The samples behind `merit`. */
  readonly samples: number;
  /** The mean logarithm of its scores, signed so that more is better; `null` without any. */
  readonly merit: number | null;
  /** The median of each figure. */
  readonly figures: Record<string, number | null>;
  readonly out: Measurement["out"];
}

export type Contender = Standing & { readonly merit: number };

export function mean(values: readonly number[]): number {
  return sum(values) / values.length;
}

export function meritOf({ best }: SearchSpec, score: number): number {
  return best === "highest" ? Math.log(score) : -Math.log(score);
}

export function scoreOf({ best }: SearchSpec, merit: number): number {
  return Math.exp(best === "highest" ? merit : -merit);
}

/**
 * Every setting that was tried, the best first. Merit leaves out the confirmation, which must stay apart from the
 * picking, and any round after `lastRound`. A failure or a figure counts wherever it was seen.
 */
export function standingsOf(session: Session, baseline: Setting | null, lastRound = Infinity): Standing[] {
  const { spec, visits } = session;
  const offsets = hostOffsets(session, baseline);
  const bySetting = new Map<string, Visit[]>();
  for (const visit of visits) {
    const key = keyOf(visit.setting);
    bySetting.set(key, [...(bySetting.get(key) ?? []), visit]);
  }
  const standings = [...bySetting.values()].map((own): Standing => {
    const merits = own
      .filter(({ phase, round }) => phase !== "confirm" && round <= lastRound)
      .flatMap(({ scores, host }) => scores.map((score) => meritOf(spec, score) - (offsets.get(host) ?? 0)));
    const figures = figuresOf(own);
    const out = own.find((visit) => visit.out)?.out ?? breachOf(spec, own, figures);
    const merit = merits.length > 0 ? mean(merits) : null;
    return { setting: (own[0] as Visit).setting, visits: own, samples: merits.length, merit, figures, out };
  });
  return standings.sort((a, b) => (b.merit ?? -Number.MAX_VALUE) - (a.merit ?? -Number.MAX_VALUE));
}

/** Those that can still win. */
export function contendersOf(standings: readonly Standing[]): Contender[] {
  return standings.filter((each): each is Contender => each.merit !== null && each.out === undefined);
}

/** How much better the baseline does on each host than on the first. */
function hostOffsets({ spec, visits }: Session, baseline: Setting | null): Map<string, number> {
  const anchors = (baseline ? visitsOf(visits, baseline) : []).filter(
    (each) => each.phase === "screen" && hasScores(each),
  );
  const levelOn = (host: string): number =>
    mean(anchors.flatMap((each) => (each.host === host ? each.scores.map((score) => meritOf(spec, score)) : [])));
  return new Map(anchors.map(({ host }) => [host, levelOn(host) - levelOn((anchors[0] as Visit).host)]));
}

function figuresOf(visits: readonly Visit[]): Standing["figures"] {
  const names = new Set(visits.flatMap(({ figures = {} }) => Object.keys(figures)));
  const middle = (name: string): number | null => {
    const values = visits.flatMap(({ figures }) => figures?.[name] ?? []);
    return values.length > 0 ? median(values) : null;
  };
  return Object.fromEntries([...names].map((name) => [name, middle(name)]));
}

function breachOf(
  { limits = {} }: SearchSpec,
  visits: readonly Visit[],
  figures: Standing["figures"],
): Standing["out"] {
  if (!visits.every(hasScores)) return { outcome: "unmeasured", reason: "it gave no score" };
  const fresh = figuresOf(visits.filter(({ phase }) => phase === "confirm"));
  for (const [name, { most, format = String }] of Object.entries(limits)) {
    const value = Math.max(figures[name] ?? -Infinity, fresh[name] ?? -Infinity);
    if (value > most) {
      return { outcome: "over_limit", reason: `${name} is ${format(value)}, over the limit of ${format(most)}` };
    }
  }
  const missing = Object.keys(limits).find((name) => (figures[name] ?? null) === null);
  return missing ? { outcome: "unmeasured", reason: `${missing} has a limit, but could not be measured` } : undefined;
}

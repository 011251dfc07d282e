import { keyOf, type Setting } from "./axes.js";
import { canAfford } from "./budget.js";
import { forecaster } from "./forecast.js";
import { hasScores, type Session, visitsOf } from "./session.js";
import { contendersOf, type Standing, standingsOf } from "./standings.js";

export const SCREEN_SAMPLES = 2;

/** The setting that the winner must beat, as far as the measurements tell. */
export function baselineOf({ spec, settings, visits }: Session): Setting | null {
  if (spec.baseline === "paired") return null;
  const ran = new Set(visits.filter(hasScores).map(({ setting }) => keyOf(setting)));
  return spec.baseline ?? settings.find((setting) => ran.has(keyOf(setting))) ?? null;
}

/** Measures the baseline on this host, unless that was done. */
export async function screenBaseline(session: Session): Promise<void> {
  const { spec, settings, visits, host, options } = session;
  if (spec.baseline === "paired") return;
  const known = baselineOf(session);
  for (const setting of known ? [known] : settings) {
    const here = (): boolean[] =>
      visitsOf(visits, setting).flatMap((each) => (each.host === host ? hasScores(each) : []));
    if (here().length === 0) {
      options.onProgress?.({ task: "measuring the baseline" });
      await session.measure({ setting, samples: SCREEN_SAMPLES, phase: "screen", round: 0, isBaseline: true });
    }
    if (here().includes(true)) return;
  }
}

/** Takes a short look at each setting that could be the best. */
export async function screen(session: Session, baseline: Setting | null): Promise<void> {
  for (;;) {
    const open = worthTrying(session, baseline);
    const [setting] = open;
    const done = session.visits.filter(({ phase }) => phase === "screen").length;
    // With one setting there would be nothing to confirm, so the second is tried whatever is held back.
    if (setting === undefined || (done > 1 && !canAfford(session, "screen", 1))) return;
    session.options.onProgress?.({ task: "trying settings", done, total: done + open.length });
    await session.measure({ setting, samples: SCREEN_SAMPLES, phase: "screen", round: 0, isBaseline: false });
  }
}

/** The untried settings that could beat the leader, the most promising first. */
export function worthTrying(session: Session, baseline: Setting | null): Setting[] {
  const { spec, settings, options } = session;
  const standings = standingsOf(session, baseline, 0);
  const tried = new Set(standings.map(({ setting }) => keyOf(setting)));
  const { index = 1, of = 1 } = options.part ?? {};
  const untried = settings.filter((setting, at) => at % of === index - 1 && !tried.has(keyOf(setting)));
  if (spec.tryAll) return untried;
  const forecast = forecaster(spec.axes, standings);
  const lead = contendersOf(standings)[0]?.merit ?? -Infinity;
  return untried
    .map((setting) => ({ setting, ...forecast(setting) }))
    .filter(({ hope }) => hope > lead)
    .map((each) => ({ ...each, doubt: doubtOf(each.setting, standings) }))
    .sort((a, b) => a.doubt - b.doubt || b.hope - a.hope || b.novelty - a.novelty)
    .map(({ setting }) => setting);
}

/** How many of its values have been tried twice or more, and only ever in settings that are out. */
function doubtOf(setting: Setting, standings: readonly Standing[]): number {
  return Object.entries(setting).filter(([name, value]) => {
    const sharing = standings.filter((each) => each.setting[name] === value);
    return sharing.length > 1 && sharing.every(({ out }) => out !== undefined);
  }).length;
}

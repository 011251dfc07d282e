import { argument, checkArguments } from "@lanegate/core";
import { z } from "zod";
import type { Setting } from "./axes.js";
import { confirm } from "./confirm.js";
import { race } from "./race.js";
import { type Finding, isSame, resultOf, type SearchResult } from "./result.js";
import { baselineOf, screen, screenBaseline } from "./screen.js";
import { hasScores, OutOfTime, openSession, type SearchOptions, type Session, visitsOf } from "./session.js";
import { contendersOf, standingsOf } from "./standings.js";
import type { SearchSpec, Trial } from "./trial.js";

/** Finds the best setting within the limits: a short look at many, a race of the leaders, then a fresh confirmation. */
export async function search(spec: SearchSpec, trial: Trial, options: SearchOptions = {}): Promise<SearchResult> {
  checkArguments("search", {
    spec: [z.looseObject({ best: z.enum(["highest", "lowest"]) }), spec],
    trial: [argument.callback, trial],
    options: [argument.looseOptions({ dir: argument.path, budgetMs: z.number().positive() }), options],
  });
  const session = await openSession(spec, trial, options);
  try {
    await screenBaseline(session);
    const baseline = baselineOf(session);
    const isAnchored =
      baseline === null ||
      visitsOf(session.visits, baseline).some((each) => each.host === session.host && hasScores(each));
    if (isAnchored) await screen(session, baseline);
    if (!isAnchored || options.part) return resultOf(session, { baseline, leader: null, gain: null }, isAnchored);
    return resultOf(session, await pickAndConfirm(session, baseline));
  } catch (error) {
    if (!(error instanceof OutOfTime)) throw error;
    const baseline = baselineOf(session);
    const leader = contendersOf(standingsOf(session, baseline))[0]?.setting ?? null;
    return resultOf(session, { baseline, leader, gain: null });
  }
}

/** A leader that fails or breaks a limit in its confirmation gives way to the next. One that is merely slow does not. */
async function pickAndConfirm(session: Session, baseline: Setting | null): Promise<Finding> {
  const leader = (await race(session, baseline))?.setting ?? null;
  if (leader === null || isSame(leader, baseline)) return { baseline, leader, gain: null };
  const gain = await confirm(session, leader, baseline);
  const stands = contendersOf(standingsOf(session, baseline)).some(({ setting }) => isSame(setting, leader));
  if (stands) return { baseline, leader, gain };
  await screen(session, baseline);
  return pickAndConfirm(session, baseline);
}

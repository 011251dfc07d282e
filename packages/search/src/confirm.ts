import { type MedianInterval, medianInterval } from "@lanegate/core/stats";
import { keyOf, type Setting } from "./axes.js";
import { hasScores, OutOfTime, type Session, type VisitRequest } from "./session.js";
import { mean, meritOf } from "./standings.js";
import type { Visit } from "./trial.js";

/** The fewest that give a 95% interval with no assumption about the noise. */
export const FIRST_PAIRS = 6;
/** Together the two looks call an equal setting faster less than 2 times in 100. */
const LOOKS = [
  { pairs: FIRST_PAIRS, confidence: 0.95 },
  { pairs: 2 * FIRST_PAIRS, confidence: 0.99 },
];
const PAIR_SAMPLES = 3;
const PAIRED_SAMPLES = 15;
/** A gain that is surely below this is not worth more measuring. */
export const WORTHWHILE = 1.02;

/** How many times better than the baseline, on measurements that played no part in the picking. */
export interface Gain extends MedianInterval {
  readonly pairs: number;
}

/** Measures the leader and the baseline in turn, each pair on fresh starts. `null` if too few pairs could be had. */
export async function confirm(session: Session, leader: Setting, baseline: Setting | null): Promise<Gain | null> {
  let gain: Gain | null = null;
  try {
    for (const { pairs, confidence } of baseline === null ? LOOKS.slice(0, 1) : LOOKS) {
      const ratios = await (baseline === null
        ? pairedRatios(session, leader)
        : alternate(session, leader, baseline, pairs));
      if (ratios.length < pairs) break;
      gain = { ...medianInterval(ratios, confidence), pairs: ratios.length };
      if (gain.low > 1 || gain.high < WORTHWHILE) break;
    }
  } catch (error) {
    if (!(error instanceof OutOfTime)) throw error;
  }
  return gain;
}

async function alternate(session: Session, leader: Setting, baseline: Setting, pairs: number): Promise<number[]> {
  const level = ({ scores }: Visit): number => mean(scores.map((score) => meritOf(session.spec, score)));
  const ratios: number[] = [];
  for (let round = 0; round < pairs; round++) {
    if (pairOf(session.visits, leader, round) === null) {
      session.options.onProgress?.({ task: "confirming the best against the baseline", done: round, total: pairs });
      const common = { samples: PAIR_SAMPLES, phase: "confirm", round } as const;
      const [control, candidate]: [VisitRequest, VisitRequest] = [
        { ...common, setting: baseline, isBaseline: true },
        { ...common, setting: leader, isBaseline: false },
      ];
      await session.measure(...(round % 2 === 0 ? [control, candidate] : [candidate, control]));
    }
    const pair = pairOf(session.visits, leader, round);
    if (pair === null || !pair.every(hasScores)) break;
    ratios.push(Math.exp(level(pair[0]) - level(pair[1])));
  }
  return ratios;
}

/** The leader's visit and the baseline's. A pair is stored together, so the two are neighbours. */
function pairOf(visits: readonly Visit[], leader: Setting, round: number): [Visit, Visit] | null {
  const at = visits.findLastIndex((each) => isFresh(each, leader) && each.round === round);
  const [own, other] = [visits[at], visits[round % 2 === 0 ? at - 1 : at + 1]];
  return own && other?.phase === "confirm" && other.round === round ? [own, other] : null;
}

async function pairedRatios(session: Session, leader: Setting): Promise<number[]> {
  if (!session.visits.some((each) => isFresh(each, leader))) {
    session.options.onProgress?.({ task: "confirming the best" });
    await session.measure({ setting: leader, samples: PAIRED_SAMPLES, phase: "confirm", round: 0, isBaseline: false });
  }
  const scores = session.visits.find((each) => isFresh(each, leader))?.scores ?? [];
  return scores.map((score) => Math.exp(meritOf(session.spec, score)));
}

function isFresh({ phase, setting }: Visit, leader: Setting): boolean {
  return phase === "confirm" && keyOf(setting) === keyOf(leader);
}

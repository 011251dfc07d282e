import { counted } from "@lanegate/core";
import { sum } from "@lanegate/core/stats";
import { keyOf, type Setting } from "./axes.js";
import { canAfford } from "./budget.js";
import { SCREEN_SAMPLES } from "./screen.js";
import type { Session } from "./session.js";
import { type Contender, contendersOf, mean, standingsOf } from "./standings.js";
import type { Visit } from "./trial.js";

/** The most settings in each round. Each round takes twice the samples of the one before. */
const FIELDS = [8, 4, 2];
const ERRORS_BEHIND = 3;
/** What one start differs from the next by, as a share, however steady the samples within each are. */
const START_NOISE = 0.01;

/** Measures the leaders again, for longer each time, and drops those that fall behind. Returns the best, if any ran. */
export async function race(session: Session, baseline: Setting | null): Promise<Contender | undefined> {
  let field = contendersOf(standingsOf(session, baseline, 0));
  for (const [lastRound, size] of FIELDS.entries()) {
    const round = lastRound + 1;
    field = withinReach(field, sampleNoise(session.visits, lastRound)).slice(0, size);
    const due = field.filter(({ visits }) => !visits.some((each) => each.phase === "race" && each.round === round));
    if (field.length < 2 || (due.length > 0 && !canAfford(session, "race", due.length * round))) break;
    // The order turns round, so that a machine that warms up favours nobody twice.
    for (const [done, { setting }] of (round % 2 === 0 ? due : due.toReversed()).entries()) {
      session.options.onProgress?.({
        task: `racing the best ${counted(field.length, "setting")}`,
        done,
        total: due.length,
      });
      const isBaseline = baseline !== null && keyOf(setting) === keyOf(baseline);
      await session.measure({ setting, samples: SCREEN_SAMPLES * 2 ** round, phase: "race", round, isBaseline });
    }
    const keys = new Set(field.map(({ setting }) => keyOf(setting)));
    field = contendersOf(standingsOf(session, baseline, round)).filter(({ setting }) => keys.has(keyOf(setting)));
    if (field.length === 0) return race(session, baseline);
  }
  return field[0];
}

function withinReach(field: readonly Contender[], noise: number): Contender[] {
  const [leader] = field;
  if (leader === undefined) return [];
  const variance = ({ samples }: Contender): number => noise ** 2 / samples + START_NOISE ** 2;
  return field.filter(
    (each) => leader.merit - each.merit <= ERRORS_BEHIND * Math.sqrt(variance(leader) + variance(each)),
  );
}

/** The standard deviation of one sample's logarithm, pooled over the visits. Unknown, it rules nobody out. */
function sampleNoise(visits: readonly Visit[], lastRound: number): number {
  const groups = visits
    .filter(({ phase, round, scores }) => phase !== "confirm" && round <= lastRound && scores.length > 1)
    .map(({ scores }) => scores.map(Math.log));
  const squares = groups.flatMap((logs) => logs.map((value) => (value - mean(logs)) ** 2));
  const freedom = squares.length - groups.length;
  return freedom < 3 ? Infinity : Math.sqrt(sum(squares) / freedom);
}

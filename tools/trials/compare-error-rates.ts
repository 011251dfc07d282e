// How often does `endpoint compare` call noise a win? Each trial runs the real stopping rule and judge.
//   npx tsx tools/trials/compare-error-rates.ts [--trials N] [--real 'SERVER COMMAND' --starts N]
// With --real, a server is started and measured again and again, and the trials draw both sides from those starts.
import { parseArgs } from "node:util";
import { median } from "@lanegate/core/stats";
import type { ArmName } from "../../packages/endpoint/src/compare/stored.js";
import { measurePoint } from "../../packages/endpoint/src/load/measure.js";
import type { PointSample } from "../../packages/endpoint/src/load/point.js";
import { withLoadServer } from "../../packages/endpoint/src/load/server.js";
import { parseServer } from "../../packages/endpoint/src/server/command.js";
import { normalDraws, POINT, sampleOf, simulate } from "../../packages/endpoint/src/testing/simulated-rounds.js";

const { values: flags } = parseArgs({
  options: {
    trials: { type: "string", default: "2000" },
    real: { type: "string" },
    starts: { type: "string", default: "40" },
  },
});
const MOST_WRONG = 0.01;
const draw = normalDraws(20_240_607);

type Rules = Parameters<typeof simulate>[0];
type Start = (arm: ArmName) => PointSample[];

/** A start's speed is off by `offset()` at every load, and each figure by `jitter` more. */
function servers(offset: () => number, { loads = 1, change = 1, jitter = 0.02 } = {}): Start {
  return (arm) => {
    const speed = Math.exp(offset()) * (arm === "candidate" ? change : 1);
    const noisy = (rate: number): number => rate * speed * Math.exp(jitter * draw());
    return Array.from({ length: loads }, () => sampleOf(noisy(1000), noisy(100)));
  };
}

function wandering(): () => number {
  let level = 0;
  return () => {
    level += 0.03 * draw() - 0.005;
    return level;
  };
}

async function realStarts(command: string): Promise<Start> {
  const samples: PointSample[] = [];
  const point = { prompt: 64, depth: 0, output: 16, users: 1 };
  for (let round = 0; round < Number(flags.starts); round++) {
    samples.push(
      await withLoadServer(parseServer(command), {}, ({ target }) =>
        measurePoint(target, point, { repeats: 1, round }),
      ),
    );
  }
  return () => samples.slice(Math.floor(Math.random() * samples.length)).slice(0, 1);
}

async function trial(
  name: string,
  rules: Rules,
  make: () => Start,
  wrongIf: "faster" | "slower" | "pass" | null,
): Promise<void> {
  const results = [];
  for (let done = 0; done < Number(flags.trials); done++) {
    const { verdict, answer, rounds } = await simulate(rules, make());
    results.push({ verdict, answer, rounds });
  }
  const hits = results.filter(({ verdict, answer }) =>
    wrongIf === "pass" ? verdict === "pass" : answer === (wrongIf ?? "faster"),
  ).length;
  console.log(
    `${name}: ${wrongIf ?? "faster"} in ${hits} of ${results.length}; median ${median(results.map(({ rounds }) => rounds))} rounds`,
  );
  if (wrongIf !== null && hits > MOST_WRONG * results.length) process.exitCode = 1;
}

// Nothing but the statistics stands against a false win: any gain counts, and nothing else has to hold.
const BARE: Rules = { goals: ["decode"], hold: [], min_gain_pct: 0, margin_pct: 100 };
const NO_FUTILITY: Rules = { ...BARE, margin_pct: 0 };
const restart = (): number => 0.05 * draw();
const FOUR = [0, 1, 2, 3].map((depth) => ({ ...POINT, depth }));

if (flags.real === undefined) {
  await trial("equal, 5% between starts", NO_FUTILITY, () => servers(restart), "faster");
  await trial(
    "equal, one start in ten 30% slow",
    NO_FUTILITY,
    () => servers(() => (draw() > 1.28 ? -0.35 : 0)),
    "faster",
  );
  await trial("equal, on a machine that drifts", NO_FUTILITY, () => servers(wandering()), "faster");
  await trial(
    "equal, four loads",
    { ...BARE, margin_pct: 20, points: FOUR },
    () => servers(restart, { loads: 4 }),
    "faster",
  );
  await trial("equal, the defaults", {}, () => servers(() => 0.02 * draw()), "faster");
  const noisy = (): Start => servers(() => 0, { loads: 4, jitter: 0.15 });
  await trial("equal, the defaults, four loads with 15% of noise each", { points: FOUR }, noisy, "slower");
  await trial("6% slower, the defaults", {}, () => servers(() => 0.02 * draw(), { change: 0.94 }), "pass");
  await trial(
    "10% faster, 2% between starts",
    { goals: ["decode"] },
    () => servers(() => 0.02 * draw(), { change: 1.1 }),
    null,
  );
} else {
  const start = await realStarts(flags.real);
  await trial(`equal, drawn from ${flags.starts} real starts`, NO_FUTILITY, () => start, "faster");
}

// How often the search comes within 2% of a planted optimum, and its time as a share of the full grid's.
// Usage: npx tsx tools/bench/search.ts [SEARCHES]
import { median, sum } from "@lanegate/core/stats";
import { search, settingsOf } from "@lanegate/search";
import { AXES, plant, type World } from "./search/planted.js";

/** What a finalist gets. The grid gives it to every setting, in one start each, and confirms nothing. */
const GRID_SAMPLES = 30;
const SEARCHES = Number(process.argv[2] ?? 200);

const usual = { sampleNoise: 0.03, startNoise: 0.01, startMs: 10_000, sampleMs: 4000 };
const WORLDS: Record<string, World & { readonly isTarget?: boolean }> = {
  hill: { ...usual, shape: "hill", isTarget: true },
  rough: { ...usual, shape: "rough", isTarget: true },
  needle: { ...usual, shape: "needle" },
  "hill, 6% noise": { ...usual, shape: "hill", sampleNoise: 0.06 },
  "hill, 60 s starts": { ...usual, shape: "hill", startMs: 60_000 },
};

async function searchOnce(world: World, seed: number): Promise<{ isNear: boolean; share: number; starts: number }> {
  const { trial, truth, now } = plant(world, seed);
  const { chosen, spentMs, visits } = await search({ axes: AXES, best: "highest" }, trial, { now });
  const gridMs = settingsOf(AXES).length * (world.startMs + GRID_SAMPLES * world.sampleMs);
  return { isNear: chosen !== null && truth(chosen) >= 0.98, share: spentMs / gridMs, starts: visits.length };
}

const rows = [];
for (const [name, world] of Object.entries(WORLDS)) {
  const runs = [];
  for (let seed = 1; seed <= SEARCHES; seed++) runs.push(await searchOnce(world, seed));
  const near = runs.filter(({ isNear }) => isNear).length;
  const shares = runs.map(({ share }) => share);
  const share = sum(shares) / SEARCHES;
  rows.push({
    world: name,
    "within 2%": `${near}/${SEARCHES}`,
    "mean share of the grid's time": share.toFixed(3),
    worst: Math.max(...shares).toFixed(3),
    "median starts": median(runs.map(({ starts }) => starts)),
  });
  if (world.isTarget && (near < 0.95 * SEARCHES || share > 0.25)) process.exitCode = 1;
}
console.table(rows);

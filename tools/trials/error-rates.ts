// How often Phase A passes a kernel against itself, and how often it finds a planted cost of three times the threshold.
// Each trial is a whole Phase A in new worker processes, with the real observer and judge, on a small corpus.
// It needs a C compiler and a build. `--neighbours` adds processes that compete for the CPU and its cache in bursts.
//   npx tsx tools/trials/error-rates.ts [--equal 100] [--planted 20] [--tokens 1] [--profile quick] [--neighbours 1]
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { formatMs, judgePhaseA, observePhaseA, prepareLane } from "@lanegate/kernels";
import { type KernelTiming, kernelFiguresSchema, kernelSectionSchema, overallVerdict } from "@lanegate/schema";
import { spawnGuarded } from "@lanegate/schema/host";
import { median } from "@lanegate/schema/stats";
import { ROOT } from "../workspaces.js";

const THRESHOLD_MS = 0.08;
const CALLS = 47;

const SOURCE = `#include <time.h>
#define moe_gather plain_gather
#include "gather.c"
#undef moe_gather

static long long now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}

void moe_gather(uint16_t *out, const uint16_t *rows, const float *weights, const int32_t *route_map,
                int32_t tokens, int32_t topk, int32_t hidden) {
  plain_gather(out, rows, weights, route_map, tokens, topk, hidden);
  for (long long end = now_ns() + EXTRA_NS; now_ns() < end;) {}
}
`;

const NEIGHBOUR = `const memory = new Uint8Array(1 << 26);
(function burst() {
  for (const end = performance.now() + Math.random() * 100; performance.now() < end; ) memory.fill(end);
  setTimeout(burst, Math.random() * 100);
})();`;

const { values: flags } = parseArgs({
  options: {
    equal: { type: "string", default: "100" },
    planted: { type: "string", default: "20" },
    tokens: { type: "string", default: "1" },
    profile: { type: "string", default: "quick" },
    neighbours: { type: "string", default: "1" },
  },
});

const home = mkdtempSync(join(tmpdir(), "lanegate-rates-"));

async function countPasses(name: string, trials: number, extraMs: number): Promise<number> {
  const compilerFlags = ["-march=native", `-I${join(ROOT, "apps/runner/examples/own-kernel")}`];
  const armOf = (ms: number): object => ({
    kernel: "planted.c",
    defines: { EXTRA_NS: Math.round((ms * 1e6) / CALLS) },
    flags: compilerFlags,
  });
  const corpus = { tokens: Number(flags.tokens), epochs: 4 };
  const section = kernelSectionSchema.parse({
    control: armOf(extraMs),
    candidate: armOf(0),
    corpus,
    min_saving: `${THRESHOLD_MS}ms`,
  });
  const profile = flags.profile === "lab" ? "lab" : "quick";
  const lane = await prepareLane({ section, baseDir: home, cacheDir: home, profile, audit: false });

  let passes = 0;
  const timings: KernelTiming[] = [];
  for (let trial = 1; trial <= trials; trial++) {
    const { gates, figures, headline } = judgePhaseA(lane.plan, await observePhaseA(lane));
    const timing = kernelFiguresSchema.parse(figures).cards[0]?.timing;
    if (!timing) throw new Error(headline);
    if (overallVerdict(gates) === "pass") passes++;
    timings.push(timing);
    console.error(`${name} ${trial}: ${timing.wins} wins, saving ${formatMs(timing.saving_ms.median)}`);
  }
  if (trials === 0) return 0;
  const wins = timings.map((timing) => timing.wins);
  const typical = (of: (timing: KernelTiming) => number): string => formatMs(median(timings.map(of)));
  console.log(
    `${name}: ${passes} of ${trials} passed; wins ${Math.min(...wins)} to ${Math.max(...wins)}, median ${median(wins)}`,
  );
  console.log(
    `  a cycle ${typical((each) => each.candidate_ms)}, saving ${typical((each) => each.saving_ms.median)}, noise ${typical((each) => each.noise_ms)}`,
  );
  return passes;
}

writeFileSync(join(home, "planted.c"), SOURCE);
const neighbours = await Promise.all(
  Array.from({ length: Number(flags.neighbours) }, () => spawnGuarded([process.execPath, "-e", NEIGHBOUR])),
);
try {
  console.log(
    `${cpus()[0]?.model}, ${cpus().length} CPUs, ${neighbours.length} busy neighbours; threshold ${formatMs(THRESHOLD_MS)}`,
  );
  const [equal, planted] = [Number(flags.equal), Number(flags.planted)];
  const falsePasses = await countPasses("control against control", equal, 0);
  const truePasses = await countPasses("planted cost", planted, 3 * THRESHOLD_MS);
  process.exitCode = falsePasses <= Math.ceil(equal / 100) && truePasses >= 0.9 * planted ? 0 : 1;
} finally {
  await Promise.all(neighbours.map((neighbour) => neighbour.stop()));
  rmSync(home, { recursive: true, force: true });
}

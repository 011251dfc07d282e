// How often a campaign passes a kernel against itself, and how often it finds a planted cost of three times the threshold.
// Each trial is a whole campaign in a folder of its own: prepare, freeze, run and verify.
// It needs a C compiler and a build. `--neighbours` adds processes that compete for the CPU and its cache in bursts.
//   npx tsx tools/trials/error-rates.ts [--equal 100] [--planted 20] [--tokens 2] [--hidden 512]
//     [--profile quick] [--neighbours 1]
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { cpus, loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { median } from "@lanegate/core/stats";
import { spawnGuarded } from "@lanegate/host";
import { formatMs } from "@lanegate/kernels";
import { type KernelTiming, kernelFiguresSchema } from "@lanegate/schema";
import { freezeCampaign, prepareCampaign, runCampaign, verifyCampaign } from "@lanegate/stages";
import { REPO_ROOT } from "../workspaces.js";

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
    tokens: { type: "string", default: "2" },
    hidden: { type: "string", default: "512" },
    profile: { type: "string", default: "quick" },
    neighbours: { type: "string", default: "1" },
  },
});

const home = mkdtempSync(join(tmpdir(), "lanegate-rates-"));

interface Trial {
  readonly passed: boolean;
  readonly timing: KernelTiming;
  readonly load: number;
}

function writeCampaign(file: string, extraMs: number): void {
  const armOf = (ms: number): object => ({
    kernel: "../planted.c",
    defines: { EXTRA_NS: Math.round((ms * 1e6) / CALLS) },
    flags: ["-march=native", `-I${join(REPO_ROOT, "apps/runner/examples/own-kernel")}`],
  });
  const kernel = {
    control: armOf(extraMs),
    candidate: armOf(0),
    corpus: { tokens: Number(flags.tokens), hidden: Number(flags.hidden), epochs: 16 },
    min_saving: `${THRESHOLD_MS}ms`,
  };
  writeFileSync(file, JSON.stringify({ lane: "error rate trial", profile: flags.profile, kernel }));
}

/** A campaign that ends without a timing, or does not verify, stops the tool: it must not count as a true negative. */
async function runTrial(extraMs: number): Promise<Trial> {
  const folder = mkdtempSync(join(home, "trial-"));
  const [file, options] = [join(folder, "campaign.json"), { ledgerDir: join(folder, "ledger") }];
  writeCampaign(file, extraMs);
  await prepareCampaign(file, options);
  await freezeCampaign(file, options);
  const { dir, record } = await runCampaign(file, options);
  const figures = record.stages.find(({ stage }) => stage === "kernel")?.figures;
  const timing = figures && kernelFiguresSchema.parse(figures).cards[0]?.timing;
  if (!timing) throw new Error(record.headline);
  if ((await verifyCampaign(dir)).verdict !== "pass") throw new Error("the evidence does not verify");
  rmSync(folder, { recursive: true });
  return { passed: record.verdict === "pass", timing, load: loadavg()[0] ?? 0 };
}

async function countPasses(name: string, count: number, extraMs: number): Promise<number> {
  if (count === 0) return 0;
  const trials: Trial[] = [];
  while (trials.length < count) {
    const trial = await runTrial(extraMs);
    const { wins, saving_ms } = trial.timing;
    console.error(`${name} ${trials.push(trial)}: ${wins} wins, saving ${formatMs(saving_ms.median)}`);
  }
  const passes = trials.filter(({ passed }) => passed).length;
  const wins = trials.map(({ timing }) => timing.wins);
  const typical = (of: (timing: KernelTiming) => number): string =>
    formatMs(median(trials.map(({ timing }) => of(timing))));
  console.log(`${name}: ${passes} of ${count} passed
  wins ${Math.min(...wins)} to ${Math.max(...wins)}, median ${median(wins)}
  a cycle ${typical((each) => each.candidate_ms)}, saving ${typical((each) => each.saving_ms.median)}
  noise ${typical((each) => each.noise_ms)}, load average ${median(trials.map(({ load }) => load)).toFixed(1)}`);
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

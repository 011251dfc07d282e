// Time and memory of generating and auditing corpora. Build first, then: npx tsx tools/bench/corpus.ts [speed] [memory]
import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import type { generateCorpus } from "@lanegate/fixtures";
import { CLI } from "../workspaces.js";

const LIBRARY = new URL("../../packages/fixtures/dist/index.js", import.meta.url).href;
const REPORT_USAGE = `data:text/javascript,process.on("exit",()=>console.error(JSON.stringify(process.resourceUsage())))`;
const ROUNDS = 3;

const scratch = mkdtempSync(join(tmpdir(), "lanegate-bench-"));
const dir = join(scratch, "corpus");
const clear = (): void => rmSync(dir, { recursive: true, force: true });

function run(program: string, args: string[]): string {
  const { status, stderr, error } = spawnSync(program, args, { encoding: "utf8" });
  if (status !== 0) throw new Error(`${program} failed: ${error?.message ?? stderr}`);
  return stderr;
}

async function secondsOf(work: () => unknown): Promise<number> {
  const startMs = performance.now();
  await work();
  return (performance.now() - startMs) / 1000;
}

async function speed(): Promise<void> {
  const library: { generateCorpus: typeof generateCorpus } = await import(LIBRARY);
  const arms: Record<string, () => unknown> = {
    generateCorpus: () => library.generateCorpus(dir, { recipe: "laguna-m8-v1", sync: false }),
    "the command, with Node's start": () =>
      run(process.execPath, [CLI, "fixtures", "generate", "--recipe", "laguna-m8-v1", "--no-sync", "--out", dir]),
  };
  const hash = (): string => run("openssl", ["dgst", "-sha256", ...readdirSync(dir).map((file) => join(dir, file))]);
  console.log(`laguna-m8-v1, generated and audited; best of ${ROUNDS}, warm, without fsync`);
  for (const [name, generate] of Object.entries(arms)) {
    const rounds: { ours: number; openssl: number }[] = [];
    for (let round = 0; round <= ROUNDS; round++) {
      clear();
      rounds.push({ ours: await secondsOf(generate), openssl: await secondsOf(hash) });
    }
    const best = (arm: "ours" | "openssl"): number => Math.min(...rounds.slice(1).map((round) => round[arm]));
    const times = `${best("ours").toFixed(3)} s against ${best("openssl").toFixed(3)} s`;
    console.log(`  ${name}: ${(best("ours") / best("openssl")).toFixed(1)} x openssl dgst -sha256 (${times})`);
  }
}

function measure(label: string, args: string[]): void {
  const stderr = run(process.execPath, ["--import", REPORT_USAGE, CLI, "fixtures", ...args]);
  const usage: NodeJS.ResourceUsage = JSON.parse(stderr.slice(stderr.lastIndexOf("{")));
  const cpuSeconds = (usage.userCPUTime + usage.systemCPUTime) / 1e6;
  console.log(`  ${label}: ${cpuSeconds.toFixed(2)} s, peak ${Math.round((usage.maxRSS * 1024) / 1e6)} MB`);
}

function memory(): void {
  console.log("CPU time and peak resident memory of one run");
  for (const flags of [
    ["--recipe", "laguna-m8-v1"],
    ["--recipe", "hardened"],
    ["--epochs", "2880"],
  ]) {
    clear();
    measure(`generate ${flags.join(" ")}`, ["generate", ...flags, "--out", dir]);
    measure("  audit of it", ["audit", dir]);
  }
}

try {
  console.log(`${cpus()[0]?.model}, ${cpus().length} cores, Node ${process.version}`);
  const wanted = process.argv.slice(2);
  for (const part of [speed, memory]) if (wanted.length === 0 || wanted.includes(part.name)) await part();
} finally {
  rmSync(scratch, { recursive: true, force: true });
}

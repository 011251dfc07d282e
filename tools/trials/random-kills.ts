// Kills `lanegate run` with SIGKILL at random moments of a real kernel campaign, and checks what each kill leaves.
// It needs Linux, a C compiler and a build.
//   npx tsx tools/trials/random-kills.ts [--kills 200] [--seed 1]
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { campaignRecordFaults, messageOf } from "@lanegate/schema";
import { runProgram, sha256 } from "@lanegate/schema/host";
import { campaignStatus, verifyCampaign } from "@lanegate/stages";
import { ROOT } from "../workspaces.js";
import { writeMarkedLane } from "./marked-lane.js";

const CLI = join(ROOT, "apps/runner/dist/cli.js");
const { values: flags } = parseArgs({
  options: { kills: { type: "string", default: "200" }, seed: { type: "string", default: "1" } },
});

const home = mkdtempSync(join(tmpdir(), "lanegate-kills-"));
const lane = writeMarkedLane(home, "200ms");
const [frozen, dir, state] = [join(home, "frozen"), join(home, "trial"), join(home, "state")];
const env = { ...process.env, XDG_STATE_HOME: state };
const argvOf = (step: string, workDir: string): string[] => [CLI, step, lane.file, "--dir", workDir, "--json"];

async function lanegate(step: string, workDir: string): Promise<string> {
  return (await runProgram([process.execPath, ...argvOf(step, workDir)], { env, timeoutMs: 600_000 })).stdout;
}

/** A fresh copy of the frozen campaign, and a ledger that has never heard of it. */
function reset(): void {
  for (const path of [dir, state, lane.markFile]) rmSync(path, { recursive: true, force: true });
  cpSync(frozen, dir, { recursive: true });
}

/** How long the run took, if it ended before the kill. */
async function runUntil(killAtMs: number): Promise<number | undefined> {
  const startedMs = performance.now();
  const child = spawn(process.execPath, argvOf("run", dir), { env, stdio: "ignore" });
  const timer = setTimeout(() => child.kill("SIGKILL"), killAtMs);
  const [, signal] = await once(child, "exit");
  clearTimeout(timer);
  return signal === null ? performance.now() - startedMs : undefined;
}

/** Every descendant of a coordinator inherits this trial's state directory. */
function survivors(): string[] {
  const isOurs = (pid: string): boolean => {
    try {
      return readFileSync(`/proc/${pid}/environ`, "utf8").includes(`XDG_STATE_HOME=${state}\0`);
    } catch {
      return false;
    }
  };
  return readdirSync("/proc").filter((name) => /^\d+$/.test(name) && isOurs(name));
}

const wholeLines = (): string => readFileSync(join(dir, "journal.jsonl"), "utf8").replace(/[^\n]*$/, "");

function insist(holds: boolean, fault: string): void {
  if (!holds) throw new Error(fault);
}

/** Says where the kill fell, and throws if it did any harm. */
async function examine(): Promise<string> {
  for (let waited = 0; waited < 100 && survivors().length > 0; waited++) await sleep(100);
  insist(survivors().length === 0, "a process outlived its coordinator");
  const [journalled, loads] = [wholeLines(), lane.loads()];

  const { record } = await campaignStatus(dir);
  const wasCutShort = record.root_cause?.classification === "coordinator_killed";
  const wasJudged = record.stages.some(({ stage }) => stage === "kernel");
  insist(record.step === "freeze" || wasJudged || wasCutShort, "left without a classification");
  insist(!wasCutShort || record.decision?.component_conclusion === "unmeasured", "an abort drew a conclusion");
  insist(campaignRecordFaults(record).length === 0, "the record contradicts itself");
  insist(loads === 0 || (record.packet_spent && record.candidate.imported), "a load is missing from the record");

  const again = await lanegate("run", dir);
  if (record.packet_spent) insist(again.includes('"code": "packet_spent"') && lane.loads() === loads, "spent twice");
  else insist(again.includes('"measured": true'), "a kill before consumption cost the run");
  insist(wholeLines().startsWith(journalled), "a journal line was lost");
  insist((await verifyCampaign(dir)).verdict === "pass", "the evidence does not verify");

  if (record.step === "freeze") return "before the run's first entry: not spent, ran afterwards";
  if (!record.packet_spent) return "before consumption: not spent, ran afterwards";
  return wasJudged ? "after the judgement: spent, verdict kept" : "after consumption: spent, unmeasured";
}

try {
  for (const step of ["prepare", "freeze"]) {
    const output = await lanegate(step, frozen);
    insist(output.includes('{\n  "verdict": "pass"'), `${step} did not pass: ${output}`);
  }
  reset();
  let runMs = (await runUntil(600_000)) ?? 0;

  const tally = new Map<string, number>();
  for (let kills = 0, draw = 0; kills < Number(flags.kills); draw++) {
    reset();
    const share = Number.parseInt(sha256(`${flags.seed} ${draw}`).slice(0, 8), 16) / 2 ** 32;
    // A little past the end, so that the last moments are hit however the machine's load moves.
    const endedMs = await runUntil(share * runMs * 1.2);
    runMs = endedMs ?? runMs * 1.01;
    if (endedMs !== undefined) continue;
    const finding = await examine().catch((error: unknown) => `FAULT: ${messageOf(error)}`);
    if (finding.startsWith("FAULT")) process.exitCode = 1;
    tally.set(finding, (tally.get(finding) ?? 0) + 1);
    kills++;
  }
  for (const [finding, count] of tally) console.log(`${String(count).padStart(4)}  ${finding}`);
  console.log(`${flags.kills} kills, ${process.exitCode ? "with faults" : "no fault"}`);
} finally {
  rmSync(home, { recursive: true, force: true });
}

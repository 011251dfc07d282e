// Kills `lanegate run` with SIGKILL at random moments of a real kernel campaign, and checks what each kill leaves.
// It needs Linux, a C compiler and a build.
//   npx tsx tools/trials/random-kills.ts [--kills 200] [--seed 1] [--after-consumption]
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { messageOf } from "@lanegate/core";
import { runProgram, sha256 } from "@lanegate/host";
import { campaignRecordFaults } from "@lanegate/schema";
import { campaignStatus, verifyCampaign } from "@lanegate/stages";
import { CLI } from "../workspaces.js";
import { writeMarkedLane } from "./marked-lane.js";

const { values: flags } = parseArgs({
  options: {
    kills: { type: "string", default: "200" },
    seed: { type: "string", default: "1" },
    "after-consumption": { type: "boolean" },
  },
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

/** Counted from a run's start, or from the moment that it spends the packet. */
type Times = Record<"start" | "consumption", number>;

/** Kills a run `afterMs` after `origin`. If it ends before that, this gives how long it took. */
async function runUntil(origin: keyof Times, afterMs: number): Promise<Times | undefined> {
  const child = spawn(process.execPath, argvOf("run", dir), { env, stdio: "ignore" });
  const at: Times = { start: performance.now(), consumption: Number.POSITIVE_INFINITY };
  const watch = setInterval(() => {
    const now = performance.now();
    if (at.consumption > now && wholeLines().includes('"event":"consumed"')) at.consumption = now;
    if (now >= at[origin] + afterMs) child.kill("SIGKILL");
  }, 5);
  const [, signal] = await once(child, "exit");
  clearInterval(watch);
  const endMs = performance.now();
  return signal === null ? { start: endMs - at.start, consumption: Math.max(0, endMs - at.consumption) } : undefined;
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

function wholeLines(): string {
  const text = readFileSync(join(dir, "journal.jsonl"), "utf8");
  return text.slice(0, text.lastIndexOf("\n") + 1);
}

function insist(holds: boolean, fault: string): void {
  if (!holds) throw new Error(fault);
}

/** Says where the kill fell, and throws if it did any harm. `before` is the journal as the killed run found it. */
async function examine(before: string): Promise<{ finding: string; isSpent: boolean }> {
  for (let waited = 0; waited < 100 && survivors().length > 0; waited++) await sleep(100);
  insist(survivors().length === 0, "a process outlived its coordinator");
  const [journalled, loads] = [wholeLines(), lane.loads()];

  const { record } = await campaignStatus(dir);
  const hadBegun = journalled !== before;
  const wasCutShort = record.root_cause?.classification === "coordinator_killed";
  const wasJudged = record.stages.some(({ stage }) => stage === "kernel");
  insist(!hadBegun || wasJudged || wasCutShort, "left without a classification");
  insist(!wasCutShort || record.decision?.component_conclusion === "unmeasured", "an abort drew a conclusion");
  insist(campaignRecordFaults(record).length === 0, "the record contradicts itself");
  insist(loads === 0 || (record.packet_spent && record.candidate.imported), "a load is missing from the record");
  if (record.packet_spent) {
    insist((await lanegate("run", dir)).includes('"code": "packet_spent"') && lane.loads() === loads, "spent twice");
  }
  insist(journalled.startsWith(before) && wholeLines().startsWith(journalled), "a journal line was lost");
  insist((await verifyCampaign(dir)).verdict === "pass", "the evidence does not verify");

  const unspent = hadBegun ? "before consumption: not spent" : "before the run's first entry: not spent";
  const spent = wasJudged ? "after the judgement: spent, verdict kept" : "after consumption: spent, unmeasured";
  return { finding: record.packet_spent ? spent : unspent, isSpent: record.packet_spent };
}

try {
  for (const step of ["prepare", "freeze"]) {
    const output = await lanegate(step, frozen);
    insist(output.startsWith('{\n  "verdict": "pass"'), `${step} did not pass: ${output}`);
  }
  reset();
  const tally = new Map<string, number>();
  const origin = flags["after-consumption"] ? "consumption" : "start";
  let lengthsMs: Times = { start: 600_000, consumption: 600_000 };
  // A packet that a kill left unspent is run again, until it is spent. The first run only shows how long one takes.
  for (let kills = 0, draw = 0; kills < Number(flags.kills); draw++) {
    const share = draw === 0 ? 1 : Number.parseInt(sha256(`${flags.seed} ${draw}`).slice(0, 8), 16) / 2 ** 32;
    const before = wholeLines();
    // A little past the end, so that the last moments are hit however the machine's load moves.
    lengthsMs[origin] *= 1.01;
    const ended = await runUntil(origin, share * lengthsMs[origin] * 1.1);
    if (ended !== undefined) {
      lengthsMs = ended;
      const { record } = await campaignStatus(dir);
      insist(record.candidate.measured, `a run that was not killed did not measure: ${record.headline}`);
      reset();
      continue;
    }
    const { finding, isSpent } = await examine(before).catch((error: unknown) => {
      process.exitCode = 1;
      return { finding: `FAULT: ${messageOf(error)}`, isSpent: true };
    });
    tally.set(finding, (tally.get(finding) ?? 0) + 1);
    kills++;
    if (isSpent) reset();
  }
  for (const [finding, count] of tally) console.log(`${String(count).padStart(4)}  ${finding}`);
  console.log(`${flags.kills} kills, ${process.exitCode ? "with faults" : "no fault"}`);
} finally {
  rmSync(home, { recursive: true, force: true });
}

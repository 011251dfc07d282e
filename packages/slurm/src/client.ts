import { findProgram, type ProgramResult, runProgram } from "@lanegate/host";
import { SlurmError } from "./errors.js";

const TIMEOUT_MS = 120_000;
const UNREACHABLE = /Unable to contact slurm controller|Socket timed out|configuration source/;

/** What each job asks for. Values go to `sbatch` as they are. */
export interface Resources {
  readonly partition?: string | undefined;
  readonly gpus?: string | undefined;
  readonly time?: string | undefined;
  readonly cpus?: number | undefined;
  readonly mem?: string | undefined;
  readonly account?: string | undefined;
  /** The most tasks that may run at once. */
  readonly atOnce?: number | undefined;
  /** Any other arguments of `sbatch`, such as `--exclusive`. */
  readonly sbatch?: readonly string[] | undefined;
}

function slurm(...argv: string[]): Promise<ProgramResult> {
  // These variables of the user's would filter or reshape what is read here.
  const env = Object.entries(process.env).filter(([name]) => !/^(SQUEUE|SCANCEL|SACCT)_/.test(name));
  return runProgram(argv, { timeoutMs: TIMEOUT_MS, env: Object.fromEntries(env) });
}

async function outputOf(program: string, ...args: string[]): Promise<string> {
  const { code, stdout, stderr, timedOut } = await slurm(program, ...args);
  if (code === 0) return stdout;
  const isRefusal = program === "sbatch" && !timedOut && !UNREACHABLE.test(stderr);
  const why = timedOut ? `no answer in ${TIMEOUT_MS / 1000} s` : stderr.trim() || stdout.trim();
  throw new SlurmError(isRefusal ? "job_refused" : "slurm_unreachable", `\`${program}\` failed: ${why}`);
}

/** A cluster that is down is still a cluster: its login node is no place for the work. */
export async function hasSlurm(): Promise<boolean> {
  if (findProgram("sbatch") === null) return false;
  return !(await slurm("sbatch", "--version")).stderr.includes("configuration source");
}

export function resourceArgs({ partition, gpus, time, cpus, mem, account, sbatch = [] }: Resources): string[] {
  const stray = sbatch.find((arg) => !arg.startsWith("-"));
  if (stray !== undefined) {
    throw new SlurmError(
      "job_refused",
      `\`${stray}\` is no option of sbatch; write each as one word, such as --qos=long`,
    );
  }
  const named = Object.entries({ partition, gpus, time, "cpus-per-task": cpus, mem, account });
  return [...named.flatMap(([name, value]) => (value === undefined ? [] : [`--${name}=${value}`])), ...sbatch];
}

/** Returns the job's number. */
export async function sbatch(args: readonly string[]): Promise<string> {
  const output = await outputOf("sbatch", "--parsable", ...args);
  const id = /^(\d+)(?:;.*)?$/m.exec(output)?.[1];
  if (id !== undefined) return id;
  throw new SlurmError("job_refused", `\`sbatch\` gave no job number: ${output.trim()}`);
}

export async function scancel(name: string): Promise<void> {
  await outputOf("scancel", `--name=${name}`);
}

export interface JobState {
  /** As Slurm names it, such as `PENDING` or `TIMEOUT`. */
  readonly state: string;
  readonly reason: string;
}

/** The jobs of this name that the controller remembers, by their task. */
export async function queueOf(name: string): Promise<Map<number, JobState>> {
  const args = ["--noheader", "--array", "--all", "--states=all", `--name=${name}`, "--format=%K|%T|%r"];
  const lines = [...(await outputOf("squeue", ...args)).matchAll(/^(\d+)\|(\w+)\|(.*)$/gm)];
  return new Map(lines.map(([, task, state = "", reason = ""]) => [Number(task), { state, reason }]));
}

/** The same from accounting, which many clusters do not keep. */
export async function accountsOf(name: string, ids: readonly string[]): Promise<Map<number, JobState>> {
  if (ids.length === 0 || findProgram("sacct") === null) return new Map();
  const args = [
    "--noheader",
    "--parsable2",
    "--allocations",
    `--name=${name}`,
    `--jobs=${ids}`,
    "--format=JobID,State",
  ];
  const lines = [...(await slurm("sacct", ...args)).stdout.matchAll(/^\d+_(\d+)\|(\w+)/gm)];
  return new Map(lines.map(([, task, state = ""]) => [Number(task), { state, reason: "" }]));
}

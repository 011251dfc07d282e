import type { Verdict } from "@lanegate/core";
import type { JobState } from "./client.js";
import type { Attempt } from "./formats.js";

const ENDINGS = {
  cancelled: "it was cancelled",
  timed_out: "it ran past its time limit",
  node_failed: "its node failed",
  preempted: "Slurm gave its node to another job",
  out_of_memory: "it ran out of memory",
  killed: "it was stopped or killed, and nothing says by what",
} as const;
type Ending = keyof typeof ENDINGS;

/** `finished` has a verdict. `error` is a command that refused or broke; the rest of the endings cut one short. */
export type TaskState = "queued" | "running" | "finished" | "error" | Ending;

const SLURM_ENDINGS: Record<string, Ending> = {
  CANCELLED: "cancelled",
  TIMEOUT: "timed_out",
  DEADLINE: "timed_out",
  NODE_FAIL: "node_failed",
  BOOT_FAIL: "node_failed",
  PREEMPTED: "preempted",
  OUT_OF_MEMORY: "out_of_memory",
  FAILED: "killed",
  COMPLETED: "killed",
};

/** What `slurmstepd` writes in a job's output. */
const LOGGED_ENDINGS: readonly (readonly [RegExp, Ending])[] = [
  [/DUE TO TIME LIMIT/, "timed_out"],
  [/DUE TO NODE FAILURE/, "node_failed"],
  [/DUE TO PREEMPTION/, "preempted"],
  [/oom[-_]kill/, "out_of_memory"],
  [/CANCELLED AT \S+ \*\*\*/, "cancelled"],
];

/** All that is known of a task's latest submission. */
export interface Signs {
  readonly attempts: readonly Attempt[];
  /** `undefined` once Slurm has forgotten the job. */
  readonly job: JobState | undefined;
  readonly slurmLog: string;
  readonly wasCancelled: boolean;
}

export interface Classification {
  readonly state: TaskState;
  readonly verdict: Verdict;
  readonly headline: string;
}

export function hasEnded({ state }: JobState): boolean {
  return state in SLURM_ENDINGS;
}

export function isActive(state: TaskState): boolean {
  return state === "queued" || state === "running";
}

export function classify(signs: Signs): Classification {
  const { attempts, job } = signs;
  if (job !== undefined && !hasEnded(job)) {
    if (!/PENDING|REQUEUE|HOLD/.test(job.state)) return { state: "running", verdict: "unknown", headline: "" };
    const why = job.reason && job.reason !== "None" ? ` (${job.reason})` : "";
    return {
      state: "queued",
      verdict: "unknown",
      headline: `waiting${attempts.length > 0 ? " to start again" : ""}${why}`,
    };
  }
  const result = attempts.findLast((each) => each.result?.verdict)?.result ?? attempts.at(-1)?.result;
  if (result?.verdict) return { state: "finished", verdict: result.verdict, headline: result.headline };
  const state = endingOf(signs);
  if (result && state === "killed") return { state: "error", verdict: "unknown", headline: result.headline };
  const signal = state === "killed" && attempts.at(-1)?.killed_by;
  const cause = signal ? `it was killed by ${signal}` : ENDINGS[state];
  const unstarted = state === "killed" ? "it never started" : `${cause} before it started`;
  return { state, verdict: "unknown", headline: attempts.length === 0 ? unstarted : cause };
}

function endingOf({ job, slurmLog, wasCancelled }: Signs): Ending {
  const told = SLURM_ENDINGS[job?.state ?? ""] ?? "killed";
  if (told !== "killed") return told;
  const logged = slurmLog.split("\n").flatMap((line) => LOGGED_ENDINGS.find(([words]) => words.test(line))?.[1] ?? []);
  return (job === undefined ? logged.at(-1) : undefined) ?? (wasCancelled ? "cancelled" : "killed");
}

/** What became of a start that was not the task's last. */
export function fateOf({ host, ended_at, result, killed_by, submission }: Attempt, next: Attempt): string {
  const cut = killed_by ? `killed by ${killed_by}` : ended_at === null ? "lost with its node or process" : "stopped";
  return `${result ? "ended" : cut} on ${host}, then ${next.submission === submission ? "requeued" : "submitted again"}`;
}

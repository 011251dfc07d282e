import {
  argument,
  type Block,
  checkArguments,
  counted,
  type Gate,
  overallVerdict,
  type Report,
  type Verdict,
} from "@lanegate/core";
import type { BatchStatus, TaskStatus } from "./status.js";

export interface BatchJudgement {
  readonly verdict: Verdict;
  readonly headline: string;
  /** One for each task. */
  readonly gates: Gate[];
}

const statusArgument = argument.having("tasks", "submissions");

/** A batch passes if every task does. One that did not finish is `unknown`. */
export function judgeBatch(status: BatchStatus): BatchJudgement {
  checkArguments("judgeBatch", { status: [statusArgument, status] });
  const { tasks } = status;
  const gates = tasks.map(
    ({ verdict, state, name, headline }, index): Gate => ({
      id: `task_${index}`,
      verdict,
      mandatory: true,
      observed: state,
      threshold: "finished",
      reason: `${name}: ${headline}`,
    }),
  );
  const words = tasks.map(outcomeOf);
  const counts = [...new Set(words)].map((word) => `${words.filter((each) => each === word).length} ${word}`);
  return { verdict: overallVerdict(gates), headline: `${counted(tasks.length, "task")}: ${counts.join(", ")}`, gates };
}

/** `passed`, `timed out` */
export function outcomeOf(task: TaskStatus): string {
  checkArguments("outcomeOf", { task: [argument.having("state", "verdict"), task] });
  const { state, verdict } = task;
  const finished = { pass: "passed", fail: "failed", unknown: "undecided" }[verdict];
  return (
    { finished, node_failed: "lost a node", error: "could not run" }[state as string] ?? state.replaceAll("_", " ")
  );
}

/** Each task with its job, host and ending. */
export function jobsSection(status: BatchStatus): Report["sections"][number] {
  checkArguments("jobsSection", { status: [statusArgument, status] });
  const { tasks, submissions } = status;
  const rows = tasks.map((task) => [
    task.name,
    { verdict: task.verdict, mandatory: true },
    outcomeOf(task),
    { lines: [task.host ?? "–", ...(task.jobId === null ? [] : [`job ${task.jobId}`])] },
    { message: [task.headline, ...task.restarts.map((fate) => `Earlier: ${fate}.`)].join(" ") },
  ]);
  const handed: Block = {
    kind: "facts",
    facts: submissions.map(({ at, where, sbatch_args }) => [
      `${at.slice(0, 16).replace("T", " ")} UTC`,
      where === "here" ? "run without Slurm" : { code: ["sbatch", ...sbatch_args].join(" ") },
    ]),
  };
  return {
    title: "Jobs",
    blocks: [{ kind: "table", columns: ["Task", "Verdict", "Ending", "Where", "Result"], rows }, handed],
  };
}

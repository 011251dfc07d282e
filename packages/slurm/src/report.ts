import { type Block, counted, type Gate, overallVerdict, type Report, type Verdict } from "@lanegate/core";
import type { BatchStatus, TaskStatus } from "./status.js";

export interface BatchJudgement {
  readonly verdict: Verdict;
  readonly headline: string;
  /** One for each task. */
  readonly gates: Gate[];
}

/** A batch passes if every task does. One that did not finish is `unknown`. */
export function judgeBatch({ tasks }: BatchStatus): BatchJudgement {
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
export function outcomeOf({ state, verdict }: TaskStatus): string {
  const finished = { pass: "passed", fail: "failed", unknown: "undecided" }[verdict];
  return (
    { finished, node_failed: "lost a node", error: "could not run" }[state as string] ?? state.replaceAll("_", " ")
  );
}

/** Each task with its job, host and ending. */
export function jobsSection({ tasks, submissions }: BatchStatus): Report["sections"][number] {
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

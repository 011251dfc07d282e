import type { Command } from "commander";
import { attach } from "../../action.js";
import { wholeNumber } from "../../arguments.js";

const EXAMPLES = `
Examples:
  lanegate slurm submit --gpus 1 --time 2:00:00 lanes/*.yaml
  lanegate slurm submit --gpus 1 -- kernel suite problems/
  lanegate slurm submit --gpus 1 --parts 8 -- endpoint tune --command '...' --axis ub=128,512`;

/** Reads a submitted command's flags and does nothing else, so that a typo does not wait in a queue to be found. */
function checkFlags(program: Command, [group, name, ...flags]: string[]): void {
  const under = (parent: Command | undefined, wanted?: string): Command | undefined =>
    parent?.commands.find((each) => each.name() === wanted);
  if (group !== "slurm")
    under(under(program, group), name)
      ?.action(() => {})
      .parse(flags, { from: "user" });
}

export function defineSlurm(program: Command): void {
  const slurm = program
    .command("slurm")
    .description("spread campaigns, suites and tuning over a cluster, or run them here");

  const submit = slurm
    .command("submit")
    .description("hand work to Slurm; where there is none, run it here")
    .argument("<work...>", "campaign files, or `--` and a lanegate command")
    .option("--out <dir>", "the batch's folder; given again, only unfinished tasks run (default: batch-<date>-<time>)")
    .option("--wait", "wait for the jobs, then collect")
    .option("--local", "run here even if there is a Slurm")
    .option("--parts <n>", "the jobs that share a tuning's first look (default: 4)", wholeNumber(1))
    .optionsGroup("Passed to sbatch, for each job:")
    .option("--partition <name>", "the partition")
    .option("--gpus <count>", "such as 1 or h100:2")
    .option("--time <limit>", "minutes, or HOURS:MINUTES:SECONDS")
    .option("--cpus <n>", "CPUs", wholeNumber(1))
    .option("--mem <size>", "host memory, such as 64G")
    .option("--account <name>", "the account to charge")
    .option("--at-once <n>", "the most jobs that run at the same time", wholeNumber(1))
    .option("--sbatch <option>", "any other, as --sbatch=--exclusive (repeatable)", (arg, all: string[] = []) => [
      ...all,
      arg,
    ])
    .addHelpText("after", EXAMPLES);
  // At the end of the line it stands after the `--`, and still speaks of this command's output.
  submit.hook("preAction", () => void (submit.args.includes("--json") && submit.setOptionValue("json", true)));
  submit.hook("preAction", () => checkFlags(program, submit.args));
  attach(submit, async () => (await import("./submit.js")).submit);

  const reader = (name: string, description: string): Command =>
    slurm.command(name).description(description).argument("<dir>", "the batch's folder");
  attach(reader("status", "show each task's job, node and ending"), async () => (await import("./status.js")).status);
  const collect = reader("collect", "merge the results into one report").option("--wait", "first wait for the jobs");
  attach(collect, async () => (await import("./collect.js")).collect);
  attach(reader("cancel", "stop what is queued or running"), async () => (await import("./status.js")).cancel);

  // What the jobs themselves run.
  const hidden = (usage: string): Command => slurm.command(usage, { hidden: true });
  attach(hidden("work <dir> <submission> <task>"), async () => (await import("./job.js")).work);
  attach(hidden("campaign <file>"), async () => (await import("./job.js")).campaign);
}

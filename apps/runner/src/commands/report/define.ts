import type { Command } from "commander";
import { attach } from "../../action.js";
import { wholeNumber } from "../../arguments.js";

export function defineReport(program: Command): void {
  const command = program
    .command("report")
    .description("render evidence as report.html and report.md")
    .argument(
      "<path>",
      "a work directory or its campaign file, the output of `kv run`, `endpoint bench` or `endpoint compare`, or one record file",
    )
    .option("--out <dir>", "where to write them (default: the directory itself, or for a file the current one)")
    .option("--pool-tokens <n>", "the KV pool's size, for an analysis that does not state it", wholeNumber(1));
  attach(command, async () => (await import("./report.js")).report);
}

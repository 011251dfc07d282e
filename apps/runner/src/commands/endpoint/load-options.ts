import { type Command, InvalidArgumentError, Option } from "commander";
import { list, timeoutOption, wholeNumber } from "../../arguments.js";
import { withServerOptions } from "../search/define.js";

/** Parses a count, in which `16k` is 16,384. */
function count(least: number): (text: string) => number {
  return (text) => wholeNumber(least)(text.replace(/^(\d+)k$/i, (_all, kilo) => String(1024 * kilo)));
}

function counts(least: number): (text: string, earlier?: number[]) => number[] {
  return (text, earlier = []) => {
    // Otherwise 16,384 would be read as two loads.
    if (/(?:^|,)\s*0\d/.test(text)) throw new InvalidArgumentError("Commas part the values; write 4096, not 4,096.");
    const items = list(text);
    return [...earlier, ...(items.length > 0 ? items : [text]).map(count(least))];
  };
}

/** The flags that describe loads. Every combination is measured. */
export function addLoadOptions(command: Command, { users = true } = {}): Command {
  command
    .option("--prompt <tokens>", "new tokens in each prompt, such as 512,4096 (default: 512)", counts(1))
    .option("--depth <tokens>", "tokens of context already in the cache, such as 0,16k (default: 0)", counts(0))
    .option("--output <tokens>", "tokens in each answer (default: 64)", counts(4));
  return users ? command.option("--users <n>", "requests sent at once, such as 1,4 (default: 1)", counts(1)) : command;
}

export function addQualityOptions(command: Command): Command {
  const level = new Option("--quality <level>", "how near the answers must stay (default: same)");
  return command
    .addOption(level.choices(["exact", "same", "close", "off"]))
    .option("--suite <file>", "a YAML or JSON list of your own prompts, each with or without `expect`")
    .option("--quality-tokens <n>", "tokens compared in each answer (default: 24)", wholeNumber(4))
    .option(
      "--quality-depth <tokens>",
      "where quality and recall are checked too; 0 for nowhere (default: the deepest load, or 1024)",
      count(0),
    );
}

export function withRequestOptions(command: Command): Command {
  return withServerOptions(command.optionsGroup("The server:"))
    .addOption(timeoutOption("10min"))
    .option("--extra-body <json>", "fields to add to each request; null takes one out");
}

import { type Command, InvalidArgumentError, Option } from "commander";
import { list, wholeNumber } from "../../arguments.js";

/** Parses a list of counts, in which `16k` is 16,384. */
function counts(least: number): (text: string, earlier?: number[]) => number[] {
  const count = (item: string): number =>
    /^\d+k$/i.test(item) ? 1024 * Number.parseInt(item, 10) : wholeNumber(least)(item);
  return (text, earlier = []) => {
    // Otherwise 16,384 would be read as two loads.
    if (/(?:^|,)\s*0\d/.test(text)) throw new InvalidArgumentError("Commas part the values; write 4096, not 4,096.");
    return [...earlier, ...list(text).map(count)];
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
      wholeNumber(0),
    );
}

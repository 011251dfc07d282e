import type { Command } from "commander";
import { attach } from "../../action.js";
import { amount, list, wholeNumber } from "../../arguments.js";
import { addLoadOptions, addQualityOptions, withRequestOptions } from "./load-options.js";

const FIGURES = "prefill, first-token, decode, throughput, latency, memory, card-memory or energy";
const percent = (text: string): number => amount(text.replace(/%$/, ""));

export function defineCompare(endpoint: Command): void {
  const command = endpoint
    .command("compare")
    .description("is a server change faster, and what does it cost in quality?")
    .requiredOption("--control <server>", "the server without the change: its command in quotes, or its URL")
    .requiredOption("--candidate <server>", "the server with the change")
    .option("--goal <figures>", `what must improve: ${FIGURES} (default: nothing)`, list)
    .option("--hold <figures>", "what must be no worse (default: the first five of those)", list)
    .option("--margin <percent>", "how much worse still counts as no worse (default: 5)", percent)
    .option("--min-gain <percent>", "how much better counts as faster (default: 1)", percent);
  addLoadOptions(command.optionsGroup("The load:"));
  addQualityOptions(command.optionsGroup("Quality:"))
    .optionsGroup("The rounds:")
    .option("--rounds <n>", "the most rounds, each with a fresh start of both servers (default: 24)", wholeNumber(3))
    .option(
      "--repeats <n>",
      "requests from each user at each load in a round (default: for 3 to 30 s, as long as a start takes)",
      wholeNumber(1),
    )
    .option("--max-time <duration>", "begin no further rounds that would end after this (default: 30min)")
    .option("--together", "keep both servers up and alternate their requests: less noise, if both fit")
    .option("--out <dir>", "where the result, its report and the logs go (default: a new folder in lanegate-compare)");
  withRequestOptions(command).option("--candidate-model <id>", "the model to ask the candidate for, if it is another");
  attach(command, async () => (await import("./compare.js")).compare);
}

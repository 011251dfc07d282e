import type { Command } from "commander";
import { attach } from "../../action.js";
import { timeoutOption, wholeNumber } from "../../arguments.js";
import { defineCompare } from "./define-compare.js";
import { defineSearches } from "./define-searches.js";

export function defineEndpoint(program: Command): void {
  const endpoint = program.command("endpoint").description("compare two servers, or find the best flags of one");
  const bench = endpoint
    .command("bench")
    .description("measure the decode speed of a server that is already up")
    .requiredOption("--url <url>", "the server, with or without /v1")
    .option("--out <dir>", "save the result as DIR/bench.json, for `record build` or as a teacher")
    .option("--model <id>", "the model to ask for (default: the first that the server lists)")
    .option("--suite <file>", "a YAML or JSON list of prompts (default: Lanegate's 13)")
    .option("--max-tokens <n>", "the cap on each answer (default: 512)", wholeNumber(2))
    .option("--extra-body <json>", "fields to add to each request; null takes one out")
    .option("--api-key-env <name>", "the variable that holds the server's key (default: LANEGATE_API_KEY)")
    .addOption(timeoutOption("10min"))
    .option("--canonical [id]", "measure one of LocalMaxxing's prompts as its own client does, for the verified badge")
    .option("--api-url <url>", "the LocalMaxxing service to fetch that prompt from");
  attach(bench, async () => (await import("./bench.js")).bench);
  defineCompare(endpoint);
  defineSearches(endpoint);
}

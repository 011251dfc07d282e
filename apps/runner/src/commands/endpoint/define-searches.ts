import { type Command, Option } from "commander";
import { attach } from "../../action.js";
import { amount, wholeNumber } from "../../arguments.js";
import { repeated, withSearchOptions } from "../search/define.js";
import { addLoadOptions, addQualityOptions, withRequestOptions } from "./load-options.js";

const GOALS = ["prefill", "first-token", "decode", "throughput", "latency", "memory", "card-memory", "energy"];

export function defineSearches(endpoint: Command): void {
  const tune = endpoint
    .command("tune")
    .description("find a server's best settings, within limits on quality, memory and latency")
    .requiredOption("--command <command>", "the server, with {name} where each axis's value goes")
    .requiredOption(
      "--axis <name=values>",
      "such as ub=128,512; write \\, for a comma in a value (repeatable)",
      repeated,
    )
    .addOption(new Option("--goal <figure>", "what to make best (default: decode)").choices(GOALS))
    .option(
      "--baseline <name=value>",
      "what the winner must beat (default: each axis's first value; repeatable)",
      repeated,
    );
  addLoadOptions(tune.optionsGroup("The load:"));
  addQualityOptions(tune.optionsGroup("Limits:"))
    .option("--max-drift <kl>", "the most KL divergence from the baseline; alone, it replaces --quality", amount)
    .option("--max-memory <size>", "the most main memory, such as 48GiB")
    .option("--max-card-memory <size>", "the most memory on the cards, such as 23GiB")
    .option("--max-latency <duration>", "the most p95 latency of a whole answer, such as 4s");
  withSearchOptions(tune, "tune-<hash>").option(
    "--try-all",
    "measure even the settings that those around them rule out",
  );
  attach(withRequestOptions(tune), async () => (await import("./tune.js")).tune);

  const capacity = endpoint
    .command("capacity")
    .description("find the most users that a server can take under a latency limit")
    .option("--url <url>", "a server that is already up")
    .addOption(new Option("--command <command>", "or one to start for each try; it may hold {users}").conflicts("url"))
    .option("--max-latency <duration>", "the most p95 latency of a whole answer, such as 4s")
    .option("--max-first-token <duration>", "the most p95 wait for the first token, such as 500ms")
    .option("--max-users <n>", "the most to try (default: 256)", wholeNumber(1))
    .option("--out <dir>", "keeps each try, so that the same command goes on after a stop");
  addLoadOptions(capacity.optionsGroup("The load:"), { users: false });
  attach(withRequestOptions(capacity), async () => (await import("./capacity.js")).capacity);
}

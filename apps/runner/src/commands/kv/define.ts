import { type Command, InvalidArgumentError, Option } from "commander";
import { attach } from "../../action.js";
import { amount, list, timeoutOption, wholeNumber } from "../../arguments.js";
import { withServerOptions } from "../search/define.js";

const count = wholeNumber(1);
const choice = (flags: string, description: string, choices: string[]): Option =>
  new Option(flags, description).choices(choices);
const engine = (description: string): Option =>
  choice("--engine <name>", description, ["ninfer", "llama-server", "vllm", "sglang", "ollama", "generic"]);

function json(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new InvalidArgumentError(`Expected a JSON object, such as '{"top_k": 1}'.`);
  }
}

export function defineKv(program: Command): void {
  const kv = program
    .command("kv")
    .description("prove that a server reuses its KV cache and restores it from host memory");

  const run = kv
    .command("run")
    .description("cache a long prompt, push it out of the device, and see whether it comes back")
    .requiredOption("--url <url>", "the server, with or without /v1")
    .option("--server-log <file>", "NInfer's request log, or llama-server's output")
    .option("--out <dir>", "where the evidence goes (default: kv-<date>-<time>)")
    .option("--plan-only", "show the traffic, and send none")
    .optionsGroup("Server:")
    .option("--pool-tokens <n>", "the device's KV capacity, if the server does not tell", count)
    .option("--metrics-url <url>", "a Prometheus page: one for each replica, and LMCache's (repeatable)", list)
    .option("--cgroup <name>", "the server's cgroup; makes the memory gate mandatory")
    .addOption(engine("the engine, if it is not recognised"))
    .option("--model <id>", "the model to ask for (default: the first that the server lists)")
    .option("--api-key-env <name>", "the variable that holds the server's key (default: LANEGATE_API_KEY)")
    .addOption(timeoutOption("1h"));
  attach(withTraffic(run), async () => (await import("./run.js")).run);

  const size = kv
    .command("size")
    .description("find the smallest host cache that still restores, starting the server afresh for each size")
    .requiredOption("--command <command>", "the server, with {size} where the size of its host cache goes")
    .option("--min <size>", "the least to try, in the unit of the server's flag (default: 1)", wholeNumber(0))
    .option("--max <size>", "the most to try (default: 8192)", count)
    .option("--tolerance <share>", "stop once the answer is known to within this share (default: 0.05)", amount)
    .option("--out <dir>", "keeps each run, so that the same command goes on after a stop (default: kv-size-<hash>)")
    .optionsGroup("Server:")
    .option("--pool-tokens <n>", "the device's KV capacity, if the server does not tell", count)
    .option("--server-log <file>", "NInfer's request log")
    .addOption(timeoutOption("1h"))
    .addOption(engine("the engine, if it is not recognised"));
  attach(withTraffic(withServerOptions(size)), async () => (await import("./size.js")).size);

  const judge = kv
    .command("judge")
    .description("give the verdict of a saved analysis")
    .argument("<file>", "analysis.json, or the folder that holds it")
    .option("--pool-tokens <n>", "the device's KV capacity, if the file does not say", count)
    .option("--min-cached-tokens <n>", "what a branch must reuse (default: about 88% of the prefix)", count)
    .addOption(engine("the engine, if the file does not say"));
  attach(judge, async () => (await import("./judge.js")).judge);
}

function withTraffic(command: Command): Command {
  return command
    .optionsGroup("Traffic:")
    .addOption(
      choice("--shape <shape>", "branches add a turn (default), or replace the question", [
        "appended",
        "changed-suffix",
      ]),
    )
    .addOption(
      choice("--boundary <kind>", "mark the end of the prefix for the cache (default: none)", ["none", "explicit"]),
    )
    .option("--branches <n>", "requests that continue the prefix (default: 4)", count)
    .addOption(
      choice("--branch-order <order>", "how they are sent (default: as suits the engine)", ["together", "in-turn"]),
    )
    .option("--warm-tokens <n>", "size of the warm prompt (default: a fifth of the pool, up to 57,000)", count)
    .option("--pressure-ratio <x>", "all the pressure, as a multiple of the pool (default: 1.1)", amount)
    .option("--pressure-tokens <n>", "size of each pressure prompt", count)
    .option("--pressure-requests <n>", "send exactly this many pressure prompts", count)
    .option("--max-output-tokens <n>", "the limit of each answer, reasoning included", count)
    .option("--max-requests <n>", "the hard budget of requests (default: 300)", count)
    .option("--max-total-tokens <n>", "the hard budget of tokens (default: 5,000,000)", count)
    .option("--seed <n>", "seeds the documents' text (default: 1)", wholeNumber(0))
    .option("--extra-body <json>", "fields added to each request", json)
    .optionsGroup("Verdict and evidence:")
    .addOption(
      choice("--answers <mode>", "how answers are checked; `control` suits a tiny model (default: nonce)", [
        "nonce",
        "control",
      ]),
    )
    .option("--min-cached-tokens <n>", "what a branch must reuse (default: about 88% of the prefix)", count)
    .option("--optional <gates>", "gates to report without letting them decide", list)
    .option("--quiet-for <duration>", "how long telemetry must hold still to end a stage, such as 5s")
    .option("--keep-text", "store prompts and answers whole, not only as hashes");
}

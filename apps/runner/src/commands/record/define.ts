import type { Command } from "commander";
import { attach } from "../../action.js";
import { amount, list, seconds, wholeNumber } from "../../arguments.js";

export function defineRecord(program: Command): void {
  const record = program.command("record").description("build, check and submit a LocalMaxxing record");
  const apiUrl = ["--api-url <url>", "the LocalMaxxing service; there is no default"] as const;

  const build = record
    .command("build")
    .description("write the submission for a campaign that passed, or for an `endpoint bench` result")
    .argument("<dir>", "a campaign's work directory, or the --out of `endpoint bench`")
    .option("--out <file>", "where to write it (default: DIR/submission.json)")
    .option("--model <id>", "the model's Hugging Face id (default: the campaign's, or the server's)")
    .option("--model-revision <revision>", "the branch or commit of the model's repository")
    .option("--quantization <name>", "(default: the campaign's, or the one in the GGUF's name)")
    .option("--engine <name>", "(default: detected)")
    .option("--engine-version <version>", "(default: detected)")
    .option("--backend <name>", "such as cuda, xpu or vulkan (default: by the cards' maker)")
    .option("--command <text>", "the server's launch command; secrets and home folders are removed")
    .option("--notes <text>", "words of your own to publish")
    .option("--devices <list>", "the cards that served the model, or cpu", list)
    .option("--gpu-name <name>", "the card's name on the service's list (default: discovered)")
    .option("--gpu-count <n>", "(default: discovered)", wholeNumber(1))
    .option("--vram-gb <n>", "per card (default: discovered)", amount);
  attach(build, async () => (await import("./build.js")).build);

  const check = record
    .command("check")
    .description("check a submission offline, and say what it lacks for the verified badge")
    .argument("<file>", "a submission, or the folder that holds submission.json");
  attach(check, async () => (await import("./check.js")).check);

  const standing = record
    .command("standing")
    .description("read the standing record from the leaderboard")
    .requiredOption(...apiUrl)
    .requiredOption("--model <id>", "the model's Hugging Face id")
    .requiredOption("--quantization <name>", "such as Q4_K_M or INT4")
    .requiredOption("--gpu-name <name>", 'such as "Intel Arc Pro B70"')
    .option("--gpu-count <n>", "how many cards", wholeNumber(1), 1)
    .option("--concurrency <n>", "how many requests at once", wholeNumber(1), 1);
  attach(standing, async () => (await import("./standing.js")).standing);

  const submit = record
    .command("submit")
    .description("make a dry run, show what will be public, and post the record once")
    .argument("<file>", "a submission, or the folder that holds submission.json")
    .requiredOption(...apiUrl)
    .option("--yes", "post without asking")
    .option("--allow-lower", "post a campaign's result though it does not beat the standing record")
    .option("--timeout-seconds <n>", "for each request (default: 60)", seconds(wholeNumber(1)))
    .option(
      "--settle-seconds <n>",
      "how long an unanswered post must stay out of your runs before a retry",
      seconds(amount),
    );
  attach(submit, async () => (await import("./submit.js")).submit);
}

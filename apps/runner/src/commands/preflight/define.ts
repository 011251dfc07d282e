import { type Command, Option } from "commander";
import { attach } from "../../action.js";
import { amount, list, seconds, wholeNumber } from "../../arguments.js";

export function definePreflight(program: Command): void {
  const command = program
    .command("preflight")
    .description("check that the cards are idle, and what the storage is")
    .addOption(
      new Option("--observer <name>", "the tool that watches the cards").choices(["xpu-smi", "nvidia-smi", "amd-smi"]),
    )
    .option("--observer-path <file>", "its binary, if it is not on PATH")
    .option("--idle-seconds <n>", "how long the cards must be idle; 0 takes one look (default: 65)", seconds(amount))
    .option("--devices <list>", "the cards, by PCI address, UUID or index; cpu for none (default: all)", list)
    .option("--allow <program>", "a program that may stay on the cards, such as a display server", list)
    .option("--server-url <url>", "a local server that may be on the cards")
    .option("--server-pid <pid>", "the same, by its process", wholeNumber(2))
    .option("--memory-tolerance <size>", "used memory that no process need explain, such as 256MiB")
    .option("--processes-only", "where a card tells no used memory (GB10), judge it by its processes alone")
    .option("--timeout-seconds <n>", "how long one call of the observer may take (default: 30)", seconds(amount))
    .option("--storage <dir>", "the folder whose disk is described (default: the current one)")
    .option("--require-nvme", "fail unless every disk under it is NVMe")
    .option("--min-free <size>", "fail unless it has this much free space, such as 20GiB")
    .option("--out <file>", "keep the verdict and all its evidence as JSON");
  attach(command, async () => (await import("./preflight.js")).preflight);
}

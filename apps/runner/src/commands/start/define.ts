import { Argument, type Command, Option } from "commander";
import { attach } from "../../action.js";
import { list } from "../../arguments.js";
import { DEMOS, TEMPLATES } from "./catalogue.js";

export function defineStart(program: Command): void {
  const demo = program
    .command("demo")
    .description("take a bundled campaign from start to end")
    .addArgument(
      new Argument("[name]", "which one; serving and full need llama-server")
        .choices(Object.keys(DEMOS))
        .default("kernel"),
    )
    .addOption(
      new Option("--backend <backend>", "where the kernels run, if not on the CPU").choices(["cpu", "cuda", "opencl"]),
    )
    .option("--devices <cards>", "indexes, PCI addresses or UUIDs", list)
    .option("--dir <dir>", "where the campaign and its evidence go (default: lanegate-demo, or lanegate-demo-NAME)");
  attach(demo, async () => (await import("./demo.js")).demo);

  const init = program
    .command("init")
    .description("write a commented campaign.yaml that runs as it is")
    .argument("[dir]", "where to write it", ".")
    .addOption(new Option("--template <name>", "what it proves").choices(Object.keys(TEMPLATES)).default("kernel"));
  attach(init, async () => (await import("./init.js")).init);
}

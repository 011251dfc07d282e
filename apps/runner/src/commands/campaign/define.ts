import type { Command } from "commander";
import { attach } from "../../action.js";
import { list } from "../../arguments.js";

export function defineCampaign(program: Command): void {
  const step = (name: string, description: string): Command =>
    program
      .command(name)
      .description(description)
      .argument("<file>", "the campaign, in YAML or JSON")
      .option("--dir <dir>", "the work directory (default: NAME.lanegate beside NAME.yaml)")
      .option("--backend <backend>", "in place of the campaign's kernel.backend: cpu, cuda, opencl or torch")
      .option("--devices <cards>", "in place of the campaign's devices: indexes, PCI addresses or UUIDs", list);
  const reader = (name: string, description: string): Command =>
    program.command(name).description(description).argument("<dir>", "the work directory, or its campaign file");

  const prepare = step(
    "prepare",
    "run the checks, and rehearse every stage with the control in place of the candidate",
  );
  prepare.option("--smoke", "also start the candidate once, untimed, on throwaway input; the record discloses it");
  attach(prepare, async () => (await import("./steps.js")).prepare);
  attach(
    step("freeze", "fix the plan and the files that were rehearsed, so that neither can change"),
    async () => (await import("./steps.js")).freeze,
  );
  attach(step("run", "test the candidate by the frozen plan, once"), async () => (await import("./steps.js")).run);

  const status = reader("status", "show where a campaign stands, and why a run ended early");
  attach(status, async () => (await import("./status.js")).status);
  const verify = reader("verify", "check the evidence, and work out every verdict again");
  verify.option("--expect <digest>", "the digest that freeze printed");
  attach(verify, async () => (await import("./verify.js")).verify);
}

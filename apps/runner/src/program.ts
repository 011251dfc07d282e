import { Command } from "commander";
import manifest from "../package.json" with { type: "json" };
import { defineCampaign } from "./commands/campaign/define.js";
import { defineDoctor } from "./commands/doctor/define.js";
import { defineEndpoint } from "./commands/endpoint/define.js";
import { defineFixtures } from "./commands/fixtures/define.js";
import { defineKernel } from "./commands/kernel/define.js";
import { defineKv } from "./commands/kv/define.js";
import { definePreflight } from "./commands/preflight/define.js";
import { defineRecord } from "./commands/record/define.js";
import { defineReport } from "./commands/report/define.js";
import { defineSlurm } from "./commands/slurm/define.js";
import { defineStart } from "./commands/start/define.js";
import { defineValidate } from "./commands/validate/define.js";

/** Definitions import only commander. Each action imports its packages when it runs, so that `--help` is quick. */
export function createProgram(): Command {
  const program = new Command("lanegate")
    .description("Prove that a change to local LLM inference is right and faster, and publish the record.")
    .version(manifest.version)
    .showHelpAfterError("Add --help for usage.")
    .addHelpText("after", "\nExit codes: 0 pass, 1 failed or refused, 2 bad usage or input, 3 could not decide.")
    .exitOverride();
  program.commandsGroup("Start here:");
  defineStart(program);
  defineDoctor(program);
  program.commandsGroup("Judge a change, as often as you like:");
  defineKernel(program);
  defineEndpoint(program);
  defineKv(program);
  program.commandsGroup("Prove it once, in a campaign, and publish it:");
  defineCampaign(program);
  defineReport(program);
  defineValidate(program);
  defineRecord(program);
  program.commandsGroup("Other tools:");
  defineSlurm(program);
  definePreflight(program);
  defineFixtures(program);
  return program.helpCommand(true);
}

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
import { defineStart } from "./commands/start/define.js";
import { defineValidate } from "./commands/validate/define.js";

/** Definitions import only commander. Each action imports its packages when it runs, so that `--help` is quick. */
export function createProgram(): Command {
  const program = new Command("lanegate")
    .description("Prove that a change to local LLM inference is exact and faster, and publish the record.")
    .version(manifest.version)
    .showHelpAfterError("Add --help for usage.")
    .exitOverride();
  defineStart(program);
  defineDoctor(program);
  defineCampaign(program);
  defineReport(program);
  defineValidate(program);
  definePreflight(program);
  defineFixtures(program);
  defineKernel(program);
  defineKv(program);
  defineEndpoint(program);
  defineRecord(program);
  return program;
}

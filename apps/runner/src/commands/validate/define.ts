import type { Command } from "commander";
import { attach } from "../../action.js";

export function defineValidate(program: Command): void {
  const command = program
    .command("validate")
    .description("check records and campaign files, their arithmetic included")
    .argument("<file...>");
  attach(command, async () => (await import("./validate.js")).validate);
}

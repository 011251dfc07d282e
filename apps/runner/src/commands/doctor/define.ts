import type { Command } from "commander";
import { attach } from "../../action.js";

export function defineDoctor(program: Command): void {
  const command = program
    .command("doctor")
    .description("show the devices, compilers, card tools and servers found, and how to get the missing ones");
  attach(command, async () => (await import("./doctor.js")).doctor);
}

import type { Command } from "commander";

export function defineEndpoint(_program: Command): void {}

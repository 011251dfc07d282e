import type { Command } from "commander";

export function definePreflight(_program: Command): void {}

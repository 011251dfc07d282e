import type { Command } from "commander";

export function defineRecord(_program: Command): void {}

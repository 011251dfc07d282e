import type { Command } from "commander";

export function defineKernel(_program: Command): void {}

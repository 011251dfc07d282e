import type { Command } from "commander";

export function defineKv(_program: Command): void {}

import type { Command } from "commander";

export function defineCampaign(_program: Command): void {}

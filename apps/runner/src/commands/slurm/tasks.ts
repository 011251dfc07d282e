import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { LanegateError } from "@lanegate/core";
import { resolveUserPath } from "@lanegate/host";
import type { Batch, Task } from "@lanegate/slurm";
import { loadCampaign } from "@lanegate/stages";
import { ask } from "./self.js";

const DEFAULT_PARTS = 4;

type Work = Pick<Batch, "tasks" | "merge">;

interface Request {
  readonly dir: string;
  readonly parts: number | undefined;
  readonly signal: AbortSignal;
}

/** The commands that can be split, and those that stay one job so that both arms share a node. */
const COMMANDS: Record<string, (words: string[], request: Request) => Promise<Work>> = {
  "kernel suite": suiteTasks,
  "endpoint tune": tuneTasks,
  "kernel tune": tuneTasks,
  "kernel check": oneTask,
  "kernel bench": oneTask,
  "endpoint compare": oneTask,
  "endpoint capacity": (words, request) => oneTask(sharing(words, request)),
  "kv size": (words, request) => oneTask(sharing(words, request)),
};

/** Splits what the user asked for into tasks. Bad input is found here, before anything waits in a queue. */
export async function tasksOf(words: string[], request: Request): Promise<Work> {
  const split = COMMANDS[words.slice(0, 2).join(" ")];
  if (words.includes("--watch")) throw new LanegateError("input", "usage", "a job must end, so leave out --watch");
  if (split !== undefined) return split([...words.filter((word) => word !== "--json"), "--json"], request);
  const [first = ""] = words;
  if (/^[a-z]+$/.test(first) && !existsSync(first)) {
    const message = `\`${words.slice(0, 2).join(" ")}\` cannot be submitted; give campaign files, or one of: ${Object.keys(COMMANDS).join(", ")}`;
    throw new LanegateError("input", "usage", message);
  }
  const files = [...new Set(words.map((word) => resolveUserPath(word)))];
  for (const file of files) await loadCampaign(file);
  const taskOf = (file: string): Task => ({
    name: relative(process.cwd(), file),
    args: ["slurm", "campaign", file, "--json"],
    campaign: file,
  });
  return { tasks: files.map(taskOf) };
}

/** The tasks of one command share a folder, which is in the batch's unless the user named one. */
function sharing(words: string[], { dir }: Request): string[] {
  return words.some((word) => /^--out(=|$)/.test(word)) ? words : [...words, "--out", join(dir, "results")];
}

async function suiteTasks(words: string[], request: Request): Promise<Work> {
  const own = words.find((word) => /^--(only|fresh|list|merge)(=|$)/.test(word));
  if (own !== undefined)
    throw new LanegateError("input", "usage", `a batch judges each item of a suite once, so leave out ${own}`);
  const args = sharing(words, request);
  const { items } = await ask<{ items: { name: string }[] }>([...args, "--list"], process.cwd(), request.signal);
  return { tasks: items.map(({ name }) => ({ name, args: [...args, `--only=${name}`] })), merge: [...args, "--merge"] };
}

async function tuneTasks(words: string[], request: Request): Promise<Work> {
  const args = sharing(words, request);
  const { settings } = await ask<{ settings: unknown[] }>([...args, "--plan-only"], process.cwd(), request.signal);
  const count = Math.min(request.parts ?? DEFAULT_PARTS, settings.length);
  const parts = Array.from({ length: count > 1 ? count : 0 }, (_each, at) => `${at + 1}/${count}`);
  const looks = parts.map((part) => ({ name: `first look, part ${part}`, args: [...args, "--part", part] }));
  return { tasks: [...looks, { name: "race and confirmation", args, last: true }] };
}

async function oneTask(words: string[]): Promise<Work> {
  return { tasks: [{ name: words.slice(0, 2).join(" "), args: words }] };
}

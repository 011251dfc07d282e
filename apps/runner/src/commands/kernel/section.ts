/** Reads the flags of the kernel commands as keys of a campaign's `kernel` section. */
import { existsSync } from "node:fs";
import { dirname, relative } from "node:path";
import { checkValue, formatPath, LanegateError } from "@lanegate/core";
import { readDocument, resolveUserPath } from "@lanegate/host";
import type { QuickOptions } from "@lanegate/kernels";
import { type CountersSection, type KernelSection, kernelSectionSchema } from "@lanegate/schema";
import type { Invocation } from "../../action.js";

type Tree = Record<string, unknown>;
type Setting = [key: string, value: unknown];

/** Each flag's key, an arm's own keys after its `kernel`. */
const KEYS = {
  kernel: "candidate.kernel",
  candidate: "candidate.kernel",
  control: "control.kernel",
  flags: "candidate.flags",
  entry: "candidate.entry",
  routeMaps: "candidate.route_maps",
  problem: "problem",
  workloads: "workloads",
  rtol: "tolerance.rtol",
  atol: "tolerance.atol",
  device: "torch.device",
  backend: "backend",
  python: "torch.python",
  threads: "threads",
  op: "op",
  fixtures: "corpus.dir",
  recipe: "corpus.recipe",
  tokens: "corpus.tokens",
  topk: "corpus.topk",
  hidden: "corpus.hidden",
  dtype: "corpus.dtype",
  epochs: "corpus.epochs",
  seed: "corpus.seed",
  scale: "scale",
  arithmetic: "arithmetic",
  nan: "nan",
  timeout: "timeout",
  mode: "timing.mode",
  blocks: "timing.blocks",
  cycles: "timing.cycles",
  calls: "timing.calls",
} as const;

/** Keys whose short form is a string, with the key that the string stands for. */
const SHORT_FORMS: Record<string, string> = { candidate: "kernel", control: "kernel", corpus: "recipe" };

export type KernelFlags = { readonly [Flag in keyof typeof KEYS]?: string | number } & {
  readonly [Flag in "devices" | "define" | "param" | "set" | "size" | "accuracy"]?: string[];
} & { readonly watch?: boolean; readonly grid?: string; readonly block?: string };

interface Request {
  readonly section: KernelSection;
  readonly options: QuickOptions;
  /** The campaign's, where one is given. */
  readonly counters?: CountersSection;
  /** The section as a campaign file would hold it, less the flags that only shorten a quick command. */
  readonly written: Tree;
}

export async function readRequest(invocation: Invocation<KernelFlags>, fallbackKernel?: string): Promise<Request> {
  const { args, options: given, signal, onProgress } = invocation;
  const file = args[0] === undefined ? undefined : await readCampaign(resolveUserPath(args[0]));
  const flags = file === undefined ? given : withPathsFrom(file, given);
  const base = file?.tree ?? { candidate: fallbackKernel };
  const tree = changed(base, flags);
  if (tree.candidate === undefined) refuse("name the kernel with --kernel or --candidate, or give a campaign file");

  const checked = checkValue(kernelSectionSchema, tree);
  if (checked.faults !== undefined)
    refuse(checked.faults.map(({ path, message }) => `${nameOf(formatPath(path), flags)}: ${message}`).join("\n"));
  const written = changed(base, { ...flags, blocks: undefined, cycles: undefined, param: undefined });
  return {
    // A campaign is judged as it will be when it runs.
    section: file === undefined ? checked.value : { nan: "bits", ...checked.value },
    options: { baseDir: file?.baseDir, devices: flags.devices ?? file?.devices, signal, onProgress },
    counters: file?.counters,
    written: file === undefined ? { ...written, nan: written.nan ?? "class" } : written,
  };
}

function changed(base: Tree, flags: KernelFlags): Tree {
  const tree = { ...base };
  // What a flag replaces goes whole: one kernel's flags and sweep do not suit another.
  if ((flags.kernel ?? flags.candidate) !== undefined) Object.assign(tree, { candidate: {}, tune: undefined });
  if (flags.control !== undefined) tree.control = {};
  if (flags.fixtures !== undefined) tree.corpus = {};
  if (flags.param !== undefined) tree.tune = {};
  // It counts the campaign's own blocks, and no quick command uses it.
  if (flags.blocks !== undefined) tree.min_wins = undefined;
  // A rule for one output leaves the campaign's to the others.
  if (flags.accuracy !== undefined && typeof tree.accuracy === "string") tree.accuracy = { "*": tree.accuracy };
  const seedKey = (flags.problem ?? tree.problem) === undefined ? KEYS.seed : "seed";
  for (const [key, value] of settingsOf(flags)) put(tree, (key === KEYS.seed ? seedKey : key).split("."), value);
  return tree;
}

async function readCampaign(
  path: string,
): Promise<{ tree: Tree; baseDir: string; devices?: string[]; counters?: CountersSection }> {
  if (/\.(c|cc|cpp|cu|cl|py|so)$/i.test(path))
    refuse(`${path} is not a campaign file; name a kernel with --kernel or --candidate`);
  const document = await readDocument(path);
  // Only a campaign file needs every stage loaded.
  const { loadCampaign } = await import("@lanegate/stages");
  const { kernel, devices, counters } = (await loadCampaign(path)).campaign;
  if (kernel === undefined) refuse(`${path} has no \`kernel\` section`);
  return { tree: JSON.parse(JSON.stringify(document.value)).kernel, baseDir: dirname(path), devices, counters };
}

function settingsOf(flags: KernelFlags): Setting[] {
  const given = Object.entries(KEYS).map(([flag, key]): Setting => [key, flags[flag as keyof typeof KEYS]]);
  // A comma inside parentheses belongs to a formula.
  const extents = (text?: string): unknown => text?.split(/,(?![^(]*\))/).map(scalarOf);
  const settings: Setting[] = [
    ...given,
    ["candidate.launch.grid", extents(flags.grid)],
    ["candidate.launch.block", extents(flags.block)],
    ...assignments(flags.define, "1").map(([name, value]): Setting => [`candidate.defines.${name}`, scalarOf(value)]),
    ...assignments(flags.param).map(([name, values]): Setting => [`tune.${name}`, values.split(",").map(scalarOf)]),
    ...assignments(flags.size).map(([name, value]): Setting => [`sizes.${name}`, sizeOf(value)]),
    ...assignments(flags.accuracy?.map((text) => (text.includes("=") ? text : `*=${text}`))).map(
      ([output, rule]): Setting => [`accuracy.${output}`, rule],
    ),
    ...assignments(flags.set).map(([key, value]): Setting => [key, jsonOrText(value)]),
  ];
  return settings.filter(([, value]) => value !== undefined);
}

function assignments(texts: readonly string[] = [], fallback?: string): [name: string, value: string][] {
  return texts.map((text) => {
    const [, name, value = fallback] = /^([^=]+)(?:=(.*))?$/s.exec(text) ?? [];
    return name === undefined || value === undefined ? refuse(`expected NAME=VALUE, not \`${text}\``) : [name, value];
  });
}

/** A flag's paths start at the working directory, and a campaign's at its folder. */
function withPathsFrom({ baseDir, tree }: { baseDir: string; tree: Tree }, flags: KernelFlags): KernelFlags {
  const way = relative(baseDir, process.cwd());
  const moved = (flag: keyof typeof KEYS, isPath: (text: string) => boolean): KernelFlags => {
    const text = flags[flag];
    if (way === "" || typeof text !== "string" || /^[/~]/.test(text) || !isPath(text)) return {};
    return { [flag]: `${way}/${text}` };
  };
  // Not a built-in kernel, a module or an op. With ggml, a bare name is a build's folder.
  const isBuild = /^ggml:/i.test(String(flags.problem ?? tree.problem));
  const isFile = (text: string): boolean => {
    const [path = ""] = text.split(":");
    return existsSync(path) && (/[./]/.test(path) || isBuild);
  };
  return {
    ...flags,
    ...moved("kernel", isFile),
    ...moved("candidate", isFile),
    ...moved("control", isFile),
    ...moved("problem", isFile),
    ...moved("workloads", isFile),
    ...moved("fixtures", () => true),
    ...moved("python", (text) => text.includes("/")),
  };
}

function scalarOf(text: string): string | number {
  return String(Number(text)) === text.trim() ? Number(text) : text.trim();
}

/** `4096`, `1e-5`, `True`, `float16`, or several with commas between, in brackets or not. */
function sizeOf(text: string): unknown {
  const one = (word: string): unknown =>
    jsonOrText(word.trim().replace(/^(True|False)$/, (each) => each.toLowerCase()));
  const [, listed] = /^\s*[[(](.*)[\])]\s*$/s.exec(text) ?? [];
  if (listed === undefined && !text.includes(",")) return one(text);
  const items = (listed ?? text).split(",").filter((word) => word.trim() !== "");
  return items.map(one);
}

function jsonOrText(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function put(tree: Tree, [key = "", ...rest]: readonly string[], value: unknown): void {
  if (key === "__proto__") refuse(`unknown key \`${key}\``);
  const held = Object.hasOwn(tree, key) ? tree[key] : undefined;
  const inner = typeof held === "string" && SHORT_FORMS[key] ? { [SHORT_FORMS[key]]: held } : { ...(held as Tree) };
  if (rest.length > 0) put(inner, rest, value);
  tree[key] = rest.length > 0 ? inner : value;
}

/** The flag that set a key, or else the key. */
function nameOf(key: string, flags: KernelFlags): string {
  const [flag] =
    Object.entries(KEYS).find(([name, its]) => its === key && flags[name as keyof typeof KEYS] !== undefined) ?? [];
  return flag === undefined ? key : `--${flag.replace(/[A-Z]/, (letter) => `-${letter.toLowerCase()}`)}`;
}

function refuse(message: string): never {
  throw new LanegateError("input", "usage", message);
}

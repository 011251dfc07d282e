/** Reads the flags of the kernel commands as keys of a campaign's `kernel` section. */
import { existsSync } from "node:fs";
import { dirname } from "node:path";
import type { QuickOptions } from "@lanegate/kernels";
import {
  campaignSchema,
  checkValue,
  formatPath,
  type KernelSection,
  kernelSectionSchema,
  LanegateError,
  parseWith,
} from "@lanegate/schema";
import { readDocument, resolveUserPath } from "@lanegate/schema/host";
import type { Invocation } from "../../action.js";

type Tree = Record<string, unknown>;

/** Each flag's key, an arm's own keys after its `kernel`. */
const KEYS = {
  kernel: "candidate.kernel",
  candidate: "candidate.kernel",
  control: "control.kernel",
  flags: "candidate.flags",
  entry: "candidate.entry",
  routeMaps: "candidate.route_maps",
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
  nan: "nan",
  timeout: "timeout",
  mode: "timing.mode",
  blocks: "timing.blocks",
  cycles: "timing.cycles",
  calls: "timing.calls",
} as const;

/** Keys whose short form is a string, with the key that the string stands for. */
const SHORT_FORMS: Record<string, string> = { candidate: "kernel", control: "kernel", corpus: "recipe" };
const PATH_FLAGS = ["kernel", "candidate", "control", "fixtures", "python"];

export type KernelFlags = { readonly [Flag in keyof typeof KEYS]?: string | number } & {
  readonly [Flag in "devices" | "define" | "param" | "set"]?: string[];
} & { readonly grid?: string; readonly block?: string };

export async function readSection(
  invocation: Invocation<KernelFlags>,
  fallbackKernel?: string,
): Promise<[KernelSection, QuickOptions]> {
  const { args, options: flags, signal, onProgress } = invocation;
  const file = args[0] === undefined ? undefined : await readCampaign(resolveUserPath(args[0]));
  const tree = file?.tree ?? { candidate: fallbackKernel };
  // What a flag replaces goes whole: one kernel's flags do not suit another.
  if ((flags.kernel ?? flags.candidate) !== undefined) tree.candidate = {};
  if (flags.control !== undefined) tree.control = {};
  if (flags.fixtures !== undefined) tree.corpus = {};
  if (flags.param !== undefined) tree.tune = {};
  for (const [key, value] of settingsOf(flags, file !== undefined)) put(tree, key.split("."), value);
  if (tree.candidate === undefined) refuse("name the kernel with --kernel or --candidate, or give a campaign file");

  const checked = checkValue(kernelSectionSchema, tree);
  if (checked.faults !== undefined)
    refuse(checked.faults.map(({ path, message }) => `${nameOf(formatPath(path), flags)}: ${message}`).join("\n"));
  // A campaign is judged as it will be when it runs.
  const section = file === undefined ? checked.value : { nan: "bits" as const, ...checked.value };
  return [section, { baseDir: file?.baseDir, devices: flags.devices ?? file?.devices, signal, onProgress }];
}

async function readCampaign(path: string): Promise<{ tree: Tree; baseDir: string; devices?: string[] }> {
  if (/\.(c|cc|cpp|cu|cl|py|so)$/i.test(path))
    refuse(`${path} is not a campaign file; name a kernel with --kernel or --candidate`);
  const document = await readDocument(path);
  const { kernel, devices } = parseWith(campaignSchema, document);
  if (kernel === undefined) refuse(`${path} has no \`kernel\` section`);
  return { tree: JSON.parse(JSON.stringify(document.value)).kernel, baseDir: dirname(path), devices };
}

function settingsOf(flags: KernelFlags, hasFile: boolean): [string, unknown][] {
  const given = Object.entries(KEYS).flatMap(([flag, key]): [string, unknown][] => {
    const value = flags[flag as keyof typeof KEYS];
    return value === undefined ? [] : [[key, hasFile && PATH_FLAGS.includes(flag) ? fromHere(String(value)) : value]];
  });
  const extents = (["grid", "block"] as const).flatMap((key): [string, unknown][] => {
    const text = flags[key];
    return text === undefined ? [] : [[`candidate.launch.${key}`, text.split(/,(?![^(]*\))/).map(scalarOf)]];
  });
  const assignments = (
    texts: readonly string[] = [],
    prefix: string,
    read: (text: string) => unknown,
    fallback?: string,
  ) =>
    texts.map((text): [string, unknown] => {
      const [, key, value = fallback] = /^([^=]+)(?:=(.*))?$/s.exec(text) ?? [];
      return value === undefined ? refuse(`expected NAME=VALUE, not \`${text}\``) : [prefix + key, read(value)];
    });
  return [
    ...given,
    ...extents,
    ...assignments(flags.define, "candidate.defines.", scalarOf, "1"),
    ...assignments(flags.param, "tune.", (values) => values.split(",").map(scalarOf)),
    ...assignments(flags.set, "", jsonOrText),
  ];
}

/** A campaign's paths start at its folder, and a flag's at the working directory. */
function fromHere(text: string): string {
  const [path = ""] = text.split(":");
  return /[./]/.test(path) && existsSync(resolveUserPath(path)) ? resolveUserPath(text) : text;
}

function scalarOf(text: string): string | number {
  return String(Number(text)) === text.trim() ? Number(text) : text.trim();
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
  const [flag] = Object.entries(KEYS).find(([name, its]) => its === key && name in flags) ?? [];
  return flag === undefined ? key : `--${flag.replace(/[A-Z]/, (letter) => `-${letter.toLowerCase()}`)}`;
}

function refuse(message: string): never {
  throw new LanegateError("input", "usage", message);
}

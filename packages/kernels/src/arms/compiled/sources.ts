/** The files of the user's that go into one compilation. */
import { stat } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { didYouMean } from "@lanegate/core";
import { readText, resolveUserPath, sha256, sha256File } from "@lanegate/host";
import type { KernelArm } from "@lanegate/schema";
import { isBinary } from "./language.js";
import { parseCompiled } from "./target.js";

const SOURCE_FILE = /\.(?:c|cc|cpp|cxx|cu|cuh|h|hpp|inc)$/i;
const BUILT_FILE = /\.(?:o|a|s)$/i;
const COMMENT = /("(?:\\.|[^"\\\n])*")|\/\*[\s\S]*?\*\/|\/\/.*/g;
/** The system's and the toolkits' headers read these. */
const WELL_KNOWN_MACRO = /^(?:_|NDEBUG$|CL_|SYCL|CUDA|CUB_|CUTLASS_|THRUST_|CCCL_|EIGEN_|MKL_)/;

export interface Sources {
  readonly path: string;
  readonly text: string;
  /** Its headers, and any other source that the flags name. */
  readonly headers: readonly string[];
  readonly headerPaths: readonly string[];
  /** So that editing any of them makes another candidate. */
  readonly content: { source_sha256: string; headers_sha256: string[]; objects_sha256?: string[] };
}

export async function readSources(file: string, flags: readonly string[], baseDir: string): Promise<Sources> {
  const path = resolveUserPath(file, baseDir);
  const text = await readSource(path);
  const dirs = optionValues(flags, ["-I", "-iquote", "-isystem", "--include-path="]).map((dir) =>
    resolve(baseDir, dir),
  );
  const found = new Map<string, string>();
  await readHeaders(text, dirname(path), dirs, found);
  const named = flags.filter((flag) => !flag.startsWith("-"));
  const others = named.filter((flag) => SOURCE_FILE.test(flag)).map((flag) => `#include "${flag}"\n`);
  await readHeaders(others.join(""), baseDir, dirs, found);
  const archives = optionValues(flags, ["-L"]).flatMap((dir) =>
    optionValues(flags, ["-l"]).map((name) => `${dir}/lib${name}.a`),
  );
  const objects = await hashExisting([...named.filter((flag) => BUILT_FILE.test(flag)), ...archives], baseDir);
  const headers = [...found.values()];
  const content = { source_sha256: sha256(text), headers_sha256: headers.map((each) => sha256(each)) };
  return {
    path,
    text,
    headers,
    headerPaths: [...found.keys()],
    content: objects.length > 0 ? { ...content, objects_sha256: objects } : content,
  };
}

/** Every word of the code, less its comments. */
export function wordsOf({ text, headers }: Sources): Set<string> {
  return new Set([text, ...headers].join("\n").replace(COMMENT, "$1").match(/\w+/g));
}

/** A misspelt macro compiles, and changes nothing. A pasted name or a library's header may use it, so it only warns. */
export function unusedDefineWarnings(arm: KernelArm, file: string, words: ReadonlySet<string>): string[] {
  const inFlags = optionValues(arm.flags ?? [], ["-D"]).map((define) => define.split("="));
  const defines = [...Object.entries(arm.defines ?? {}), ...inFlags];
  const elsewhere = [arm.kernel.replace(file, ""), arm.launch, arm.args, defines.map(([, value]) => value)];
  const known = [...words, ...(JSON.stringify(elsewhere).match(/\w+/g) ?? [])];
  const unused = defines
    .map(([name]) => String(name))
    .filter((name) => !known.includes(name) && !WELL_KNOWN_MACRO.test(name));
  return unused.map((name) => {
    const advice = didYouMean(
      name,
      known.filter((word) => word === word.toUpperCase() || name !== name.toUpperCase()),
    );
    return `\`${name}\` was not found in ${file}, so its value may change nothing${advice}`;
  });
}

/** The same for any kind of arm. Only source in a C-like language is looked at. */
export async function defineWarnings(arm: KernelArm, baseDir: string): Promise<string[]> {
  const target = parseCompiled(arm.kernel);
  if (target === null || isBinary(target)) return [];
  return unusedDefineWarnings(arm, target.file, wordsOf(await readSources(target.file, arm.flags ?? [], baseDir)));
}

/** What follows each of these options, in the same word or the next. */
function optionValues(flags: readonly string[], options: readonly string[]): string[] {
  return flags.flatMap((flag, at) => {
    const option = options.find((each) => flag.startsWith(each));
    return option === undefined ? [] : [flag.slice(option.length) || flags[at + 1] || ""];
  });
}

async function readSource(path: string): Promise<string> {
  return (await readText(path)).replaceAll("\r\n", "\n");
}

/** The system's headers are not searched. */
async function readHeaders(
  text: string,
  dir: string,
  dirs: readonly string[],
  found: Map<string, string>,
): Promise<void> {
  for (const [, name = ""] of text.matchAll(/^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)/gm)) {
    for (const place of [dir, ...dirs].map((each) => resolve(each, name))) {
      if (found.has(place)) break;
      const header = await readSource(place).catch(() => null);
      if (header === null) continue;
      await readHeaders(header, dirname(place), dirs, found.set(place, header));
      break;
    }
  }
}

async function hashExisting(names: readonly string[], baseDir: string): Promise<string[]> {
  const hashes: string[] = [];
  for (const path of names.map((name) => resolve(baseDir, name))) {
    if ((await stat(path).catch(() => null))?.isFile()) hashes.push(await sha256File(path));
  }
  return hashes;
}

/** As a compiler takes them, to which `true` is 1. */
export function defineValues({ defines = {} }: KernelArm): Record<string, string | number> {
  return Object.fromEntries(
    Object.entries(defines).map(([name, value]) => [name, typeof value === "string" ? value : +value]),
  );
}

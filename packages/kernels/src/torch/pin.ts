/** Finds and hashes the files of an arm or a problem. Python reads their imports, and runs none of them. */
import { access, readdir, readFile } from "node:fs/promises";
import { basename, join, relative } from "node:path";
import type { JsonValue } from "@lanegate/core";
import { resolveUserPath, sha256, sha256File, unreadableFile } from "@lanegate/host";
import { z } from "zod";
import type { LaneContext, PreparedArm } from "../arms/backend.js";
import type { KernelError } from "../errors.js";
import { askPython } from "./python.js";
import type { Target } from "./target.js";

const locatedSchema = z.object({
  root: z.string(),
  module: z.string().nullable(),
  /** The path of each module. */
  files: z.record(z.string(), z.string()),
  versions: z.record(z.string(), z.string()),
});

type PinnedFile = { path: string; sha256: string; code: [start: number, end: number] | null };

export interface PinnedCode extends PreparedArm {
  readonly load: Record<string, JsonValue>;
}

interface PinOptions {
  readonly env?: Record<string, string>;
  /** Other files, or folders of code. */
  readonly sources?: readonly string[];
  /** How the function will be called, so that a signature that cannot fit is refused now. */
  readonly call?: JsonValue;
  refusal(message: string): KernelError;
}

/** Paths within the campaign's folder are kept relative, so that the folder may move between `prepare` and `run`. */
export function portable(path: string, baseDir: string): string {
  const within = relative(baseDir, path);
  return within.startsWith("..") ? path : within;
}

/** A folder stands for the Python files and libraries under it. */
async function codeAt(path: string): Promise<string[]> {
  const names = await readdir(path, { recursive: true }).catch(() => null);
  return (
    names
      ?.filter((name) => /\.(?:py|so(?:\.\d+)*)$/.test(name))
      .map((name) => join(path, name))
      .sort() ?? [path]
  );
}

/** Python source is sent to the worker, and so is sealed with the packet. Other files are hashed where they lie. */
export async function pinFiles(
  paths: ReadonlyMap<string, string>,
  baseDir: string,
): Promise<{ files: Record<string, PinnedFile>; code: Buffer }> {
  const files: Record<string, PinnedFile> = {};
  const sources: Buffer[] = [];
  let end = 0;
  for (const [name, file] of paths) {
    const path = portable(file, baseDir);
    if (file.endsWith(".py")) {
      const source = await readFile(file).catch((cause) => Promise.reject(unreadableFile(file, cause)));
      sources.push(source);
      end += source.length;
      files[name] = { path, sha256: sha256(source), code: [end - source.length, end] };
    } else {
      files[name] = { path, sha256: await sha256File(file), code: null };
    }
  }
  return { files, code: Buffer.concat(sources) };
}

/** `name` is what the module must define, if anything. */
export async function pinPython(
  target: Pick<Target, "kind" | "place"> & { readonly name: string | null },
  context: LaneContext,
  { sources = [], call = null, ...options }: PinOptions,
): Promise<PinnedCode> {
  const { baseDir } = context;
  const path = target.kind === "file" || target.kind === "library" ? resolveUserPath(target.place, baseDir) : null;
  if (path !== null) await access(path).catch((cause) => Promise.reject(unreadableFile(path, cause)));
  const locate = {
    base_dir: baseDir,
    file: target.kind === "file" ? path : null,
    module: target.kind === "module" ? target.place : null,
    function: target.name,
    call,
  };
  const located = await askPython({ locate }, locatedSchema, context, options);

  // No name holds the folder, so that the same code has the same hashes wherever it lies.
  const paths = new Map(Object.entries(located.files).map(([module, file]) => [`module ${module}`, file]));
  if (path !== null && target.kind === "library") paths.set(`library ${basename(path)}`, path);
  for (const source of sources) {
    for (const file of await codeAt(resolveUserPath(source, baseDir)))
      paths.set(`source ${relative(baseDir, file)}`, file);
  }
  for (const file of paths.values()) context.workshop?.files.add(file);
  const { files, code } = await pinFiles(paths, baseDir);
  const hashes = Object.fromEntries(Object.entries(files).map(([name, file]) => [name, file.sha256]));

  const { module, versions } = located;
  const entry = module === null ? path : located.files[module];
  const places = { root: portable(located.root, baseDir), entry: entry ? portable(entry, baseDir) : null };
  return {
    identity: { ...places, ...hashes, ...versions },
    hashes,
    load: { ...places, files, module },
    code: code.length > 0 ? code : undefined,
  };
}

import { access, readdir, readFile } from "node:fs/promises";
import { basename, join, relative } from "node:path";
import { canonicalJson, type JsonValue } from "@lanegate/core";
import { resolveUserPath, sha256, sha256File, unreadableFile } from "@lanegate/host";
import type { GatherOperation, KernelArm, TorchArgument } from "@lanegate/schema";
import { z } from "zod";
import type { Card, LaneContext, PreparedArm } from "../arms/backend.js";
import { KernelError } from "../errors.js";
import { askPython, pythonDir } from "./python.js";
import { parseArguments, parseTarget, type Target } from "./target.js";

const locatedSchema = z.object({
  root: z.string(),
  module: z.string().nullable(),
  /** The path of each module. */
  files: z.record(z.string(), z.string()),
  versions: z.record(z.string(), z.string()),
});

function invalid(arm: KernelArm, message: string): KernelError {
  return new KernelError("input", "invalid_arm", `${arm.kernel}: ${message}`);
}

function targetOf(arm: KernelArm, gather: GatherOperation | null): Target {
  const foreign = (["entry", "flags", "launch"] as const).find((key) => arm[key] !== undefined);
  if (foreign !== undefined)
    throw invalid(arm, `\`${foreign}\` is for source files, and means nothing to a PyTorch arm`);
  if (arm.kernel === "control" && gather !== null) {
    return {
      kind: "file",
      place: join(pythonDir(), "builtin/lanegate_gather.py"),
      name: "control",
      written: undefined,
    };
  }
  const target = parseTarget(arm.kernel);
  if (target !== null) return target;
  if (arm.kernel.endsWith(".py")) throw invalid(arm, `name its function too, as in ${basename(arm.kernel)}:gather`);
  const forms = "file.py:function, package.module:function or library.so:namespace::op";
  throw invalid(arm, gather === null ? `with \`tensors\`, both arms must be ${forms}` : `expected control, ${forms}`);
}

function tagged(argument: TorchArgument): JsonValue {
  if (typeof argument === "string") return { name: argument };
  return argument !== null && typeof argument === "object" && "value" in argument ? argument : { value: argument };
}

/** The worker hashes this very text, so two functions of one file are two candidates. */
function callText(arm: KernelArm, { name, written }: Target): string {
  if (written !== undefined && arm.args !== undefined) throw invalid(arm, "it has both parentheses and `args`");
  const inline = written === undefined ? undefined : parseArguments(written);
  const defines = Object.entries(arm.defines ?? {}).map(([key, value]) => [key, { value }]);
  const kwargs = Object.entries({ ...inline?.kwargs, ...arm.kwargs }).map(([key, value]) => [key, tagged(value)]);
  // Keywords alone in the parentheses leave the rest to the signature.
  const args = inline?.args.length ? inline.args : arm.args;
  return canonicalJson({
    name,
    args: args?.map(tagged) ?? null,
    kwargs: Object.fromEntries([...kwargs, ...defines]),
    compile: arm.compile ?? false,
  });
}

function sizesOf(gather: GatherOperation | null): Record<string, number> {
  if (gather === null) return {};
  const { op, tokens, topk, hidden, scale } = gather;
  return { tokens, topk, hidden, ...(op === "gather-finalize" && { scale }) };
}

/** Paths within the campaign's folder are kept relative, so that the folder may move between `prepare` and `run`. */
function portable(path: string, baseDir: string): string {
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

type PinnedFile = { path: string; sha256: string; code: [start: number, end: number] | null };

/** Python source is sent to the worker, and so is sealed with the packet. Other files are hashed where they lie. */
async function pin(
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

/** Hashes the arm's files and notes the versions around it. Python reads its imports, and runs none of it. */
export async function prepareTorchArm(
  arm: KernelArm,
  _card: Card,
  gather: GatherOperation | null,
  context: LaneContext,
): Promise<PreparedArm> {
  const { baseDir } = context;
  const target = targetOf(arm, gather);
  const call = callText(arm, target);
  const path = target.kind === "file" || target.kind === "library" ? resolveUserPath(target.place, baseDir) : null;
  if (path !== null) await access(path).catch((cause) => Promise.reject(unreadableFile(path, cause)));
  const locate = {
    base_dir: baseDir,
    file: target.kind === "file" ? path : null,
    module: target.kind === "module" ? target.place : null,
    function: target.name,
  };
  const located = await askPython({ locate }, locatedSchema, context, {
    env: arm.env,
    refusal: (message) => invalid(arm, message),
  });

  // No name holds the folder, so that the same arm has the same hashes wherever it lies.
  const paths = new Map(Object.entries(located.files).map(([module, file]) => [`module ${module}`, file]));
  if (path !== null && target.kind === "library") paths.set(`library ${basename(path)}`, path);
  for (const source of arm.sources ?? []) {
    for (const file of await codeAt(resolveUserPath(source, baseDir)))
      paths.set(`source ${relative(baseDir, file)}`, file);
  }
  const { files, code } = await pin(paths, baseDir);
  const hashes = Object.fromEntries(Object.entries(files).map(([name, file]) => [name, file.sha256]));

  const { module, versions } = located;
  const root = portable(located.root, baseDir);
  const entry = module === null ? path : located.files[module];
  const places = { root, entry: entry ? portable(entry, baseDir) : null };
  return {
    identity: { call, ...places, ...hashes, ...versions },
    hashes: { ...hashes, call: sha256(call) },
    fingerprint: { call, files: Object.values(hashes).sort() },
    load: { call, ...places, files, module, sizes: sizesOf(gather) },
    code: code.length > 0 ? code : undefined,
  };
}

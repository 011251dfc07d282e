/** Before an arm has ever run: the user's shared libraries that it may load, and their hashes. */
import { readFile, realpath } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { resolveUserPath, sha256File } from "@lanegate/host";
import type { ArmBuild, KernelArm } from "@lanegate/schema";
import { z } from "zod";
import { portable } from "../../torch/pin.js";
import type { PreparedArm } from "../backend.js";
import { dependenciesOf } from "./dependencies.js";
import { librariesNamedInBinary, librariesNamedInSource, librariesUnder, type Surroundings } from "./named.js";
import { isOwnLibrary, LIBRARY_NAME } from "./own.js";

/** Begins their keys in an arm's identity. */
const KEY = "shared library ";

const filesSchema = z.object({ files: z.record(z.string(), z.object({ path: z.string() })) });

/** Keys for the arm's identity: one for each library that is not among its own files already. */
export async function pinLibraries(
  { load, code }: Pick<PreparedArm, "load" | "code">,
  arm: Pick<KernelArm, "env" | "sources">,
  baseDir: string,
): Promise<Record<string, string>> {
  const around = { baseDir, env: { ...process.env, ...arm.env } };
  const files = Object.values(filesSchema.safeParse(load).data?.files ?? {}).map(({ path }) => resolve(baseDir, path));
  const listed = (arm.sources ?? []).map((source) => resolveUserPath(source, baseDir));
  const preloaded = around.env.LD_PRELOAD?.split(/[: ]/).map((path) => resolve(baseDir, path)) ?? [];
  const found = new Set<string>();
  const follow = async (paths: readonly string[]): Promise<void> => {
    for (const path of paths) {
      const real = await realpath(path).catch(() => null);
      if (real === null || found.has(path) || !(files.includes(path) || isOwnLibrary(real, around.env))) continue;
      found.add(path);
      await follow(await reachedFrom(path, await readFile(path).catch(() => Buffer.alloc(0)), around));
    }
  };
  await follow([...files, ...[...listed, ...preloaded].filter((path) => LIBRARY_NAME.test(path))]);
  await follow(listed.flatMap((dir) => librariesUnder(dir, Number.POSITIVE_INFINITY)));
  if (code !== undefined) await follow(await reachedFrom(null, Buffer.from(code), around));

  const keys = [...found].filter((path) => !files.includes(path)).map((path) => KEY + portable(path, baseDir));
  return hashAgain(keys.sort(), baseDir);
}

/** The same libraries as they are now. A link is followed anew. */
export function identifyLibraries({ identity }: ArmBuild, baseDir: string): Promise<Record<string, string>> {
  return hashAgain(
    Object.keys(identity).filter((key) => key.startsWith(KEY)),
    baseDir,
  );
}

export function pinnedPaths({ identity }: ArmBuild, baseDir: string): string[] {
  return Object.keys(identity).flatMap((key) => (key.startsWith(KEY) ? [resolve(baseDir, key.slice(KEY.length))] : []));
}

async function hashAgain(keys: readonly string[], baseDir: string): Promise<Record<string, string>> {
  const hashOf = (key: string): Promise<string> =>
    sha256File(resolve(baseDir, key.slice(KEY.length))).catch(() => "missing");
  return Object.fromEntries(await Promise.all(keys.map(async (key) => [key, await hashOf(key)])));
}

/** `path` is `null` for what Lanegate compiled. */
async function reachedFrom(path: string | null, content: Buffer, around: Surroundings): Promise<string[]> {
  if (path?.endsWith(".py")) return librariesNamedInSource(content.toString(), path, around);
  if (content.toString("latin1", 0, 4) !== "\x7fELF") return [];
  const { paths } = await dependenciesOf(path ?? content, around);
  return [...paths, ...librariesNamedInBinary(content, path === null ? around.baseDir : dirname(path), around)];
}

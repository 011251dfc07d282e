import { stat } from "node:fs/promises";
import { isAbsolute, relative } from "node:path";
import { argument, checkArguments, LanegateError, SHORTEST_SECRET, secretsIn, type WorkOptions } from "@lanegate/core";
import { findProgram, resolveUserPath, sha256File, unreadableFile } from "@lanegate/host";
import type { ServerSpec } from "@lanegate/schema";
import { storedServerSchema } from "@lanegate/schema";
import { z } from "zod";
import { EndpointError } from "../errors.js";
import { absentModel, filesNamedBy, filesUnder, WEIGHTS } from "./files.js";
import { resolveLaunch, VARIABLE_PLACEHOLDER } from "./launch.js";

/** What a server's declaration stands for on this machine. It holds no secret. */
export type ServerIdentity = {
  /** SHA-256 by path, relative to the campaign's folder where the file is inside it. */
  readonly files: Record<string, string>;
  /** The values that `{env:NAME}` placeholders take. */
  readonly variables: Record<string, string>;
};

export interface IdentifyOptions extends WorkOptions {
  readonly cwd?: string;
  readonly env?: NodeJS.ProcessEnv;
}

/** Hashes the program, the model files and scripts that the command names, and the declared `files`. Starts nothing. */
export async function identifyServer(spec: ServerSpec, options: IdentifyOptions = {}): Promise<ServerIdentity> {
  checkArguments("identifyServer", {
    spec: [storedServerSchema, spec],
    options: [argument.looseOptions({ cwd: argument.path, env: z.object({}) }), options],
  });
  const { cwd = process.cwd(), env = process.env, signal, onProgress } = options;
  const launch = resolveLaunch(spec, 0, env);
  const declared = Object.keys(spec.env ?? {});
  requirePresent(spec, cwd, env);
  const paths = new Set([
    ...launch.command.slice(0, 1).map((name) => programPath(name, cwd, launch.env)),
    ...filesNamedBy(launch, declared, cwd),
    ...listedFiles(spec, cwd),
  ]);
  const files: Record<string, string> = {};
  for (const [done, path] of [...paths].entries()) {
    signal?.throwIfAborted();
    const announce = (): void => onProgress?.({ task: "Hashing the server's files", done, total: paths.size });
    const inside = relative(cwd, path);
    files[inside.startsWith("../") || isAbsolute(inside) ? path : inside] = await hashOnce(path, announce);
  }
  const written = [spec.url ?? "", ...(spec.command ?? []), ...Object.values(spec.env ?? {})].join("\n");
  const used = [...written.matchAll(VARIABLE_PLACEHOLDER)].map(([, name = ""]) => [name, env[name] ?? ""] as const);
  const isPublic = ([name, value]: readonly [string, string]): boolean =>
    secretsIn([`${name}=${value}`]).length === 0 && !launch.secrets.some((secret) => isPartOf(secret, value));
  return { files, variables: Object.fromEntries(used.filter(isPublic)) };
}

/** Throws if the server's program or its model is not there, so that a typo shows before anything is started. */
export function requirePresent(spec: ServerSpec, cwd: string, env: NodeJS.ProcessEnv = process.env): void {
  const launch = resolveLaunch(spec, 0, env);
  const declared = Object.keys(spec.env ?? {});
  const listed = listedFiles(spec, cwd);
  const isElsewhere = spec.files?.length === 0 || listed.some((path) => WEIGHTS.test(path));
  const absent = isElsewhere ? undefined : absentModel(launch, declared, cwd);
  if (absent !== undefined) {
    const elsewhere = "if the server finds it elsewhere, as in a container, give `files`: this machine's copy, or []";
    throw new EndpointError("bad_server", `the server's model ${absent} does not exist; ${elsewhere}`);
  }
  for (const name of [launch.stop?.[0], launch.command[0]]) if (name !== undefined) programPath(name, cwd, launch.env);
}

function listedFiles({ files = [] }: ServerSpec, cwd: string): string[] {
  return files.flatMap((path) => filesUnder(resolveUserPath(path, cwd)));
}

/** A short value such as `4` occurs in most keys by chance, and must still be bound. */
function isPartOf(secret: string, value: string): boolean {
  return value.length < SHORTEST_SECRET ? secret === value : secret.includes(value);
}

function programPath(name: string, cwd: string, env: NodeJS.ProcessEnv): string {
  const path = findProgram(name.includes("/") ? resolveUserPath(name, cwd) : name, env);
  if (path !== null) return path;
  throw new LanegateError("unavailable", "program_not_found", `cannot start \`${name}\`: no such program`);
}

// Timestamps are coarse, so a small file could be rewritten within one tick.
const LEAST_REMEMBERED_BYTES = 64 * 2 ** 20;
const hashes = new Map<string, string>();

/** Both arms usually name the same huge model. Any write moves `ctime`, which no program can set back. */
export async function hashOnce(path: string, beforeLongRead?: () => void): Promise<string> {
  const { dev, ino, size, ctimeNs } = await stat(path, { bigint: true }).catch((cause) => {
    throw unreadableFile(path, cause);
  });
  if (size < LEAST_REMEMBERED_BYTES) return sha256File(path);
  const version = [dev, ino, size, ctimeNs].join();
  if (!hashes.has(version)) beforeLongRead?.();
  const hash = hashes.get(version) ?? (await sha256File(path));
  hashes.set(version, hash);
  return hash;
}

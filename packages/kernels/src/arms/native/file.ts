import { readFile } from "node:fs/promises";
import { dirname, extname, resolve } from "node:path";
import { readText, resolveUserPath, sha256, unreadableFile } from "@lanegate/host";
import type { NativeBackend } from "@lanegate/native";
import type { GatherOperation, KernelArm } from "@lanegate/schema";
import { KernelError } from "../../errors.js";
import { geometryOf } from "./geometry.js";
import type { Recipe } from "./recipe.js";

const SOURCES: Record<NativeBackend, string[]> = { cpu: [".c", ".cc", ".cpp", ".cxx"], cuda: [".cu"], opencl: [".cl"] };
const BINARIES: Record<NativeBackend, string[]> = { cpu: [".so"], cuda: [".cubin", ".ptx"], opencl: [] };
const ENTRIES = { gather: "moe_gather", "gather-finalize": "moe_gather_finalize" };

/** The backend that a file's name tells. */
export function backendOfFile(path: string): NativeBackend | undefined {
  const backends = Object.keys(SOURCES) as NativeBackend[];
  return backends.find((backend) => [...SOURCES[backend], ...BINARIES[backend]].includes(extname(path).toLowerCase()));
}

/** A user's source file, or a binary that they built themselves. */
export async function fileRecipe(
  arm: KernelArm,
  backend: NativeBackend,
  gather: GatherOperation,
  baseDir: string,
): Promise<Recipe> {
  const path = resolveUserPath(arm.kernel, baseDir);
  if (backend === "cpu" && arm.launch !== undefined) {
    throw new KernelError("input", "invalid_arm", `${arm.kernel} is called once, so it takes no \`launch\``);
  }
  const entry = arm.entry ?? ENTRIES[gather.op];
  const geometry = backend === "cpu" ? {} : geometryOf(arm, gather);
  const declared = { entry, defines: arm.defines ?? {}, flags: arm.flags ?? [] };
  const recipe = (code: Recipe["parts"][number]["code"], content: Recipe["identity"]): Recipe => ({
    identity: { ...content, ...declared, geometry },
    // A formula is the same candidate at any shape.
    fingerprint: { ...content, ...declared, launch: arm.launch ?? null },
    parts: [{ op: gather.op, entry, geometry, code }],
  });

  if (BINARIES[backend].includes(extname(path).toLowerCase())) {
    const binary = await readFile(path).catch((cause) => Promise.reject(unreadableFile(path, cause)));
    checkEntry(arm, entry, binary.toString("latin1"));
    return recipe(binary, { file_sha256: sha256(binary) });
  }
  const [text, ...headers] = await readWithHeaders(arm, baseDir);
  if (arm.entry === undefined) checkEntry(arm, entry, [text, ...headers].join("\n"));
  const defines = Object.entries(declared.defines).map(([key, value]) => [
    key,
    typeof value === "string" ? value : +value,
  ]);
  const source = { backend, text, path, entry, defines: Object.fromEntries(defines), flags: declared.flags };
  return recipe(source, {
    source_sha256: sha256(text),
    headers_sha256: headers.map((each) => sha256(each)),
  });
}

/** Every word of a source file and of the user's own headers, or `null` for any other kind of kernel. */
export async function wordsOfSource(arm: KernelArm, baseDir: string): Promise<Set<string> | null> {
  if (!Object.values(SOURCES).flat().includes(extname(arm.kernel).toLowerCase())) return null;
  return new Set((await readWithHeaders(arm, baseDir)).join("\n").match(/\w+/g));
}

async function readWithHeaders(arm: KernelArm, baseDir: string): Promise<[text: string, ...headers: string[]]> {
  const path = resolveUserPath(arm.kernel, baseDir);
  const text = await readSource(path);
  return [text, ...(await readHeaders(text, path, includeDirs(arm.flags ?? [], baseDir))).values()];
}

async function readSource(path: string): Promise<string> {
  return (await readText(path)).replaceAll("\r\n", "\n");
}

function checkEntry(arm: KernelArm, entry: string, text: string): void {
  const has = (name: string): boolean => new RegExp(`\\b${name}\\b`).test(text);
  if (has(entry)) return;
  const other = Object.entries(ENTRIES).find(([, name]) => has(name));
  const help = other ? `it has \`${other[1]}\`, which is for the op ${other[0]}` : "name another function with `entry`";
  throw new KernelError("input", "invalid_arm", `${arm.kernel} has no function \`${entry}\`; ${help}`);
}

function includeDirs(flags: readonly string[], baseDir: string): string[] {
  const dirs = flags.flatMap((flag, at) => (flag.startsWith("-I") ? [flag.slice(2) || flags[at + 1] || ""] : []));
  return dirs.map((dir) => resolve(baseDir, dir));
}

/** The user's own headers by path, so that editing one makes another candidate. The system's are not searched. */
async function readHeaders(
  text: string,
  path: string,
  dirs: readonly string[],
  found = new Map<string, string>(),
): Promise<Map<string, string>> {
  for (const [, name = ""] of text.matchAll(/^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)/gm)) {
    for (const place of [dirname(path), ...dirs].map((dir) => resolve(dir, name))) {
      if (found.has(place)) break;
      const header = await readSource(place).catch(() => null);
      if (header === null) continue;
      await readHeaders(header, place, dirs, found.set(place, header));
      break;
    }
  }
  return found;
}

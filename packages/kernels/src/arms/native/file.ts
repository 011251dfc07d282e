import { readFile } from "node:fs/promises";
import { extname } from "node:path";
import { resolveUserPath, sha256, unreadableFile } from "@lanegate/host";
import type { NativeBackend } from "@lanegate/native";
import type { GatherOperation, KernelArm } from "@lanegate/schema";
import { KernelError } from "../../errors.js";
import { defineValues, readSources, unusedDefineWarnings, wordsOf } from "../compiled/sources.js";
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
  const recipe = (
    code: Recipe["parts"][number]["code"],
    content: Recipe["identity"],
    words = new Set<string>(),
  ): Recipe => ({
    warnings: unusedDefineWarnings(arm, arm.kernel, words),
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
  const sources = await readSources(arm.kernel, declared.flags, baseDir);
  const { text, headers, content } = sources;
  if (arm.entry === undefined) checkEntry(arm, entry, [text, ...headers].join("\n"));
  const source = { backend, text, path, entry, defines: defineValues(arm), flags: declared.flags };
  return recipe(source, content, wordsOf(sources));
}

function checkEntry(arm: KernelArm, entry: string, text: string): void {
  const has = (name: string): boolean => new RegExp(`\\b${name}\\b`).test(text);
  if (has(entry)) return;
  const other = Object.entries(ENTRIES).find(([, name]) => has(name));
  const help = other ? `it has \`${other[1]}\`, which is for the op ${other[0]}` : "name another function with `entry`";
  throw new KernelError("input", "invalid_arm", `${arm.kernel} has no function \`${entry}\`; ${help}`);
}

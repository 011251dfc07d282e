/** From the file that an arm names to a binary, and what is known of its function. */
import { readFile } from "node:fs/promises";
import { basename, extname } from "node:path";
import { didYouMean, type JsonValue } from "@lanegate/core";
import { resolveUserPath, sha256, unreadableFile } from "@lanegate/host";
import type { KernelArm } from "@lanegate/schema";
import type { Card, LaneContext } from "../backend.js";
import { dependenciesOf } from "../libraries/dependencies.js";
import { query } from "../native/query.js";
import { isBinary, type Language } from "./language.js";
import { type BuiltCallable, builtCallableSchema } from "./messages.js";
import { defineValues, readSources, unusedDefineWarnings, wordsOf } from "./sources.js";
import { type CompiledTarget, invalidArm } from "./target.js";

export type Built = Omit<BuiltCallable, "binary_base64" | "compiler"> & { binary: Buffer; compiler: string | null };

/** What can be told by reading, and how to go on from there. */
export interface Unbuilt {
  readonly entry: string;
  /** The hashes of its files. */
  readonly content: Record<string, JsonValue>;
  readonly warnings: string[];
  build(card: Card): Promise<Built>;
}

const TORCH_EXTENSION = /^\s*#\s*include\s*[<"](?:torch|ATen|pybind11)\//m;

export function readTarget(
  arm: KernelArm,
  target: CompiledTarget,
  language: Language,
  context: LaneContext,
): Promise<Unbuilt> {
  if (target.entry !== undefined && arm.entry !== undefined)
    throw invalidArm(arm, "it names its function, and has `entry` too");
  const entry = target.entry ?? arm.entry ?? basename(target.file, extname(target.file));
  return (isBinary(target) ? readBinary : readSource)(arm, { ...target, entry }, language, context);
}

type Named = CompiledTarget & { readonly entry: string };

async function readSource(
  arm: KernelArm,
  { file, entry }: Named,
  language: Language,
  context: LaneContext,
): Promise<Unbuilt> {
  const flags = arm.flags ?? [];
  const sources = await readSources(file, flags, context.baseDir);
  const { path, text, headers, content } = sources;
  for (const each of sources.headerPaths) context.workshop?.files.add(each);
  if (TORCH_EXTENSION.test(text)) {
    const ways = "name it as library.so:namespace::op, or call torch.utils.cpp_extension.load from a .py file";
    throw invalidArm(arm, `it is a PyTorch extension, which PyTorch must build. Then ${ways}`);
  }
  const words = wordsOf(sources);
  const name = entry.replace(/\s*<.*/s, "").replace(/.*::/, "");
  const isPasted = [text, ...headers].some((each) => each.includes("##"));
  if (!words.has(name) && !isPasted) {
    const defined = [...text.matchAll(/(\w+)\s*\([^;(){}]*\)\s*\{/g)].map((match) => String(match[1]));
    throw invalidArm(
      arm,
      `it has no function \`${name}\`${didYouMean(name, defined) || `; name one, as in ${file}:rms_norm`}`,
    );
  }
  const backend = language === "cuda" || language === "opencl" ? language : "cpu";
  const source = { backend, path, text, entry, defines: defineValues(arm), flags } as const;
  return {
    entry,
    content,
    warnings: unusedDefineWarnings(arm, file, words),
    async build({ device, env }) {
      const question = { about: "callable", source, sycl: language === "sycl", headers, device } as const;
      const { binary_base64, ...built } = await query(question, builtCallableSchema, { ...arm.env, ...env }, context);
      const binary = Buffer.from(binary_base64, "base64");
      if (built.form === "library") await requireDependencies(arm, binary, context);
      if (built.form !== "library" || [null, entry].includes(built.symbol)) return { ...built, binary };
      throw invalidArm(arm, `it has several functions \`${entry}\`; give the one to be judged a name of its own`);
    },
  };
}

async function readBinary(
  arm: KernelArm,
  { file, entry }: Named,
  language: Language,
  context: LaneContext,
): Promise<Unbuilt> {
  if (arm.flags !== undefined) throw invalidArm(arm, "it is compiled already, so it takes no `flags`");
  const path = resolveUserPath(file, context.baseDir);
  const binary = await readFile(path).catch((cause) => Promise.reject(unreadableFile(path, cause)));
  const text = binary.toString("latin1");
  const mangled = new RegExp(String.raw`_Z${entry.length}${entry.replace(/\W/g, ".")}[A-Za-z]\w*(?=[\0(])`).exec(text);
  if (!mangled && !text.includes(`${entry}\0`) && !text.includes(`${entry}(`)) {
    throw invalidArm(arm, `it exports no function \`${entry}\`; name one, as in ${file}:rms_norm(out, x, int32(n))`);
  }
  const isLibrary = language === "library";
  return {
    entry,
    content: { file_sha256: sha256(binary) },
    warnings: unusedDefineWarnings(arm, file, new Set()),
    async build({ device: { name, kind, uuid } }) {
      if (isLibrary) await requireDependencies(arm, path, context);
      const unknown = { compiler: null, flags: [], log: "", parameters: null, device: { name, kind, uuid } };
      const form = isLibrary ? "library" : "module";
      return { ...unknown, binary, form, symbol: mangled?.[0] ?? entry, takes_geometry: !isLibrary };
    },
  };
}

/** Otherwise it would show when the candidate is loaded, and a campaign's one run is spent. */
async function requireDependencies(arm: KernelArm, library: string | Buffer, { baseDir }: LaneContext): Promise<void> {
  const { missing } = await dependenciesOf(library, { baseDir, env: { ...process.env, ...arm.env } });
  // PyTorch loads its own copies of these.
  const absent = missing.filter((name) => !/^lib(?:cu|nv|nccl|torch|c10)/.test(name));
  if (absent.length === 0) return;
  const ways = "link with -Wl,-rpath,FOLDER, or set LD_LIBRARY_PATH in the arm's `env`";
  throw invalidArm(arm, `it needs ${absent.join(" and ")}, which the system's loader does not find; ${ways}`);
}

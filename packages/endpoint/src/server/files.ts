import { existsSync, readdirSync, readFileSync, type Stats, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { commandWords } from "@lanegate/core";
import { findProgram, resolveUserPath } from "@lanegate/host";
import type { Launch } from "./launch.js";

export const WEIGHTS = /\.(?:gguf|safetensors|ninfer|onnx|pth?|bin)$/i;
const CODE_OR_SETTINGS = /\.(?:so(?:\.\d+)*|py|sh|[cm]?[jt]s|json|ya?ml|toml|jinja2?|gbnf)$/i;
const MODEL_FLAG = /^(?:-m|-md|serve|--(?:[\w-]+-)?model(?:-path|-draft)?)$/;
// A file that the server writes would differ after every run.
const OUTPUT_FLAG = />$|^-.*\b(?:log|logs|out|output|save|trace|dump|pid|cache)\b/;

function statOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

/** Each setting as a flag and a value, whether it is written `--model=M`, `LLAMA_ARG_MODEL=M` or `{"model": "M"}`. */
function asFlags(word: string): string[] {
  const [, flag, value] = /^(--[\w-]+)=(.*)$/s.exec(word) ?? [];
  if (flag !== undefined && value !== undefined) return [flag, ...asFlags(value)];
  const [, variable, list] = /^([A-Za-z_]\w*)=(.*)$/s.exec(word) ?? [];
  if (variable !== undefined && list !== undefined) {
    return list.split(":").flatMap((item) => [`--${variable.toLowerCase().replaceAll("_", "-")}`, item]);
  }
  const model = /^\s*\{.*"model"\s*:\s*"([^"]+)"/s.exec(word)?.[1];
  return model === undefined ? [word] : ["--model", model];
}

function withVariables(words: readonly string[], declared: readonly string[], env: NodeJS.ProcessEnv): string[] {
  return [...words, ...declared.map((name) => `${name}=${env[name]}`)].flatMap(asFlags);
}

/** The files that a command and its declared variables name, and that a server reads: models, programs and settings. */
export function filesNamedBy({ command, env }: Launch, declared: readonly string[], cwd: string): string[] {
  const words = withVariables(commandWords(command), declared, env);
  return words.flatMap((word, at) => {
    const flag = words[at - 1] ?? "";
    if (at === 0 || word === "" || word.startsWith("-") || OUTPUT_FLAG.test(flag)) return [];
    const path = word.startsWith("~/") ? resolveUserPath(word) : resolve(cwd, word);
    const stats = statOf(path);
    if (stats === undefined)
      return MODEL_FLAG.test(flag) ? hubSnapshot(word, words, env) : launchedProgram(word, flag, env);
    if (stats.isDirectory()) return MODEL_FLAG.test(flag) || isModelFolder(path) ? filesUnder(path) : [];
    const isInput =
      MODEL_FLAG.test(flag) || WEIGHTS.test(word) || CODE_OR_SETTINGS.test(word) || findProgram(path) !== null;
    return stats.isFile() && isInput ? withShards(path) : [];
  });
}

/** A model's path that the command or a declared variable names, and that is not there. A script may `cd`, so it is left alone. */
export function absentModel({ command, env }: Launch, declared: readonly string[], cwd: string): string | undefined {
  const words = withVariables(command, declared, env);
  const isModel = (word: string, flag = ""): boolean =>
    (MODEL_FLAG.test(flag) || flag === "--mmproj") && (WEIGHTS.test(word) || /^(?:\.{0,2}|~)\//.test(word));
  return words.find((word, at) => isModel(word, words[at - 1]) && !existsSync(resolveUserPath(word, cwd)));
}

/** The server behind a launcher such as `numactl` or `taskset`. */
function launchedProgram(word: string, flag: string, env: NodeJS.ProcessEnv): string[] {
  const program =
    /server|llm|sglang|infer|python/i.test(word) && !/alias|name/.test(flag) ? findProgram(word, env) : null;
  return program === null ? [] : [program];
}

function isModelFolder(path: string): boolean {
  return existsSync(join(path, "config.json")) && readdirSync(path).some((name) => WEIGHTS.test(name));
}

/** A file, or all the files in a folder but hidden ones and Python's caches. */
export function filesUnder(path: string): string[] {
  if (!statOf(path)?.isDirectory()) return [path];
  const names = readdirSync(path).filter((name) => !name.startsWith(".") && name !== "__pycache__");
  return names.sort().flatMap((name) => filesUnder(join(path, name)));
}

/** A split GGUF is named by its first part. */
function withShards(path: string): string[] {
  const stem = (name: string): string => name.replace(/-\d{5}(-of-\d{5}\.gguf)$/, "$1");
  if (stem(path) === path) return [path];
  const parts = readdirSync(dirname(path)).filter((name) => stem(name) === stem(basename(path)));
  return parts.sort().map((name) => join(dirname(path), name));
}

/** A model named as `org/name` lies in the Hugging Face cache. */
function hubSnapshot(id: string, words: readonly string[], env: NodeJS.ProcessEnv): string[] {
  if (!/^[\w.-]+\/[\w.-]+$/.test(id)) return [];
  const home = env.HF_HOME ?? join(env.XDG_CACHE_HOME ?? resolveUserPath("~/.cache"), "huggingface");
  const repository = join(env.HF_HUB_CACHE ?? join(home, "hub"), `models--${id.replace("/", "--")}`);
  const revision = words.find((_word, at) => words[at - 1] === "--revision") ?? "main";
  const ref = join(repository, "refs", revision);
  const snapshot = join(repository, "snapshots", existsSync(ref) ? readFileSync(ref, "utf8").trim() : revision);
  return existsSync(snapshot) ? filesUnder(snapshot) : [];
}

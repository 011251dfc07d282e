/** What each file under a folder is, told from its text. Nothing is run. */
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { readText, unreadableFile } from "@lanegate/host";
import { isJsonFile } from "../formats/definition.js";
import { isKernelBenchProblem } from "../formats/kernelbench.js";

export interface SuiteFile {
  readonly path: string;
  /** Null where it is no problem. */
  readonly problem: "plain" | "kernelbench" | "definition" | null;
  /** The definition that it is, or that it solves. */
  readonly definition: string | null;
  /** What follows its path to name each kernel in it: `:function`, or nothing. */
  readonly kernels: readonly string[];
}

const IGNORED_FOLDER = /^(?:\.|node_modules$|__pycache__$|site-packages$)/;
const KERNEL_FUNCTION = /^def\s+((?:kernel|candidate|solution|right|wrong)(?:_\w+|\d*))(?<!_setup)\s*\(/gm;

async function pathsUnder(dir: string): Promise<string[]> {
  const entries = await readdir(dir, { withFileTypes: true }).catch((cause) =>
    Promise.reject(unreadableFile(dir, cause)),
  );
  const paths: string[] = [];
  for (const entry of entries.filter(({ name }) => !IGNORED_FOLDER.test(name))) {
    const path = join(dir, entry.name);
    if (entry.isDirectory()) paths.push(...(await pathsUnder(path)));
    else if (/\.(?:py|json)$/i.test(path) && (await stat(path).catch(() => null))?.isFile()) paths.push(path);
  }
  return paths;
}

/** A damaged file must still be found, so that it is reported and not passed over. */
function describeJson(path: string, text: string): SuiteFile {
  const has = (key: string): boolean => new RegExp(`"${key}"\\s*:`).test(text);
  const textOf = (key: string): string | null => new RegExp(`"${key}"\\s*:\\s*"([^"]*)"`).exec(text)?.[1] ?? null;
  if (has("entry_point")) return { path, problem: null, definition: textOf("definition"), kernels: [""] };
  const isDefinition = has("axes") && has("outputs") && !has("uuid");
  return { path, problem: isDefinition ? "definition" : null, definition: textOf("name"), kernels: [] };
}

function describePython(path: string, text: string): SuiteFile {
  const isPlain = /^def\s+inputs\b/m.test(text) && /^(?:def\s+reference\b|reference\s*=)/m.test(text);
  const problem = isKernelBenchProblem(text) ? "kernelbench" : isPlain ? "plain" : null;
  const functions = [...text.matchAll(KERNEL_FUNCTION)].map(([, name]) => `:${name}`);
  return { path, problem, definition: null, kernels: /^(?:class\s+)?ModelNew\b/m.test(text) ? [""] : functions };
}

export async function filesUnder(dir: string): Promise<SuiteFile[]> {
  const files: SuiteFile[] = [];
  for (const path of await pathsUnder(dir)) {
    // What is too large, or no text, is neither a problem nor a solution.
    const text = await readText(path).catch(() => "");
    files.push(isJsonFile(path) ? describeJson(path, text) : describePython(path, text));
  }
  return files.filter(({ problem, kernels }) => problem !== null || kernels.length > 0);
}

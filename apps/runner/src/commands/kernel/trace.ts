import { existsSync } from "node:fs";
import { appendFile } from "node:fs/promises";
import { dirname } from "node:path";
import { LanegateError, messageOf } from "@lanegate/core";
import { makeFolder, readText, resolveUserPath } from "@lanegate/host";
import { flashinferTracer, type QuickOptions, type QuickResult } from "@lanegate/kernels";
import type { KernelSection } from "@lanegate/schema";

/** Gives what adds a result to the file. Whatever stands in the way is found now, before the benchmark. */
export async function openTrace(
  file: string,
  section: KernelSection,
  options: QuickOptions,
): Promise<(result: QuickResult) => Promise<void>> {
  const [path, linesOf] = [resolveUserPath(file), await flashinferTracer(section, options)];
  const earlier = existsSync(path) ? await readText(path) : "";
  if (earlier.trim() !== "" && !/^\s*\{.*"evaluation".*\}\s*(?:\n|$)/.test(earlier)) {
    throw new LanegateError("input", "file_exists", `${file} holds something other than traces; choose another file`);
  }
  makeFolder(dirname(path));
  const add = (text: string): Promise<void> =>
    appendFile(path, text).catch((cause) => {
      throw new LanegateError("input", "unwritable_file", `cannot write ${file}: ${messageOf(cause)}`, { cause });
    });
  await add(earlier === "" || earlier.endsWith("\n") ? "" : "\n");
  return (result) => add(linesOf(result));
}

import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { argument, checkArguments, parseWith } from "@lanegate/core";
import { expandHome, makeFolder, readDocument, writeFileDurably } from "@lanegate/host";
import { type EndpointBench, endpointBenchSchema } from "@lanegate/schema";
import { JUDGE_VERSION } from "../decode/rates.js";
import { EndpointError } from "../errors.js";
import { judgeBench } from "./judge.js";

/** Where a folder keeps its bench result. */
export function benchPath(dir: string): string {
  checkArguments("benchPath", { dir: [argument.text, dir] });
  return join(expandHome(dir), "bench.json");
}

/** Called before measuring, so that a bad path cannot lose the result. */
export function makeBenchFolder(dir: string): void {
  if (existsSync(benchPath(dir)))
    throw new EndpointError("out_dir_used", `${benchPath(dir)} holds an earlier result; give another folder`);
  if (statSync(expandHome(dir), { throwIfNoEntry: false })?.isFile())
    throw new EndpointError("out_dir_used", `cannot keep the result in ${dir}: it is a file, not a folder`);
  makeFolder(expandHome(dir));
}

export async function writeBench(dir: string, bench: EndpointBench): Promise<void> {
  await writeFileDurably(benchPath(dir), `${JSON.stringify(bench)}\n`);
}

/**
 * A bench result, from its file or its folder. Its verdict and figures are computed again from the arrival times:
 * by the rule that it was stored under or, with `rejudge`, by this release's.
 */
export async function readBench(path: string, options: { readonly rejudge?: boolean } = {}): Promise<EndpointBench> {
  checkArguments("readBench", { path: [argument.path, path], options: [argument.object, options] });
  const file = statSync(expandHome(path), { throwIfNoEntry: false })?.isDirectory() ? benchPath(path) : path;
  const document = await readDocument(file);
  if (!endpointBenchSchema.pick({ kind: true }).loose().safeParse(document.value).success) {
    throw new EndpointError("bad_result", `${file} is not a result of \`lanegate endpoint bench\``);
  }
  const stored = parseWith(endpointBenchSchema, document);
  return { ...stored, ...judgeBench(options.rejudge ? { ...stored, schema_version: JUDGE_VERSION } : stored) };
}

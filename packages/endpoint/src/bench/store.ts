import { statSync } from "node:fs";
import { join } from "node:path";
import { type EndpointBench, endpointBenchSchema, parseWith } from "@lanegate/schema";
import { readDocument, writeFileDurably } from "@lanegate/schema/host";
import { EndpointError } from "../errors.js";
import { judgeBench } from "./judge.js";

/** Where a folder keeps its bench result. */
export function benchPath(dir: string): string {
  return join(dir, "bench.json");
}

export async function writeBench(dir: string, bench: EndpointBench): Promise<void> {
  await writeFileDurably(benchPath(dir), `${JSON.stringify(bench)}\n`);
}

/** A bench result, from its file or its folder. Its verdict and figures are computed again from the arrival times. */
export async function readBench(path: string): Promise<EndpointBench> {
  const file = statSync(path, { throwIfNoEntry: false })?.isDirectory() ? benchPath(path) : path;
  const document = await readDocument(file);
  if (!endpointBenchSchema.pick({ kind: true }).loose().safeParse(document.value).success) {
    throw new EndpointError("bad_result", `${file} is not a result of \`lanegate endpoint bench\``);
  }
  const stored = parseWith(endpointBenchSchema, document);
  return { ...stored, ...judgeBench(stored) };
}

// Times the built-in kernels against torch.compile and Triton, and prints the tables of docs/benchmarks.md.
// Usage: npx tsx tools/bench/kernels.ts [--backends cuda,cpu] [--cases REGEX] [--out results.json]
// It needs PyTorch in LANEGATE_PYTHON or python3, with Triton for a GPU.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { openDevice } from "@lanegate/native";
import { cpuCases, GPU_CASES } from "./kernels/cases.js";
import { type CaseResult, measureCase } from "./kernels/measure.js";
import { precompile, startPeers } from "./kernels/peer-process.js";
import { formatTables } from "./kernels/tables.js";

const { values } = parseArgs({
  options: {
    backends: { type: "string", default: "cuda,cpu" },
    cases: { type: "string", default: "" },
    out: { type: "string" },
  },
});
const backends = values.backends.split(",");
const cases = [
  ...(backends.includes("cuda") ? GPU_CASES : []),
  ...(backends.includes("cpu") ? cpuCases(availableParallelism()) : []),
].filter(({ name }) => new RegExp(values.cases).test(name));

const progress = (text: string): void => console.error(`${process.uptime().toFixed(0)} s: ${text}`);
const peers = await startPeers();
const dir = mkdtempSync(join(tmpdir(), "lanegate-bench-"));
try {
  progress("compiling the peers");
  await precompile(cases);
  const results: CaseResult[] = [];
  for (const threads of new Set(cases.map((spec) => spec.threads))) {
    const device = threads === null ? openDevice("cuda") : openDevice("cpu", 0, { threads });
    for (const spec of cases.filter((each) => each.threads === threads)) {
      progress(spec.name);
      results.push(await measureCase(device, spec, peers, dir));
      if (values.out) writeFileSync(values.out, `${JSON.stringify(results)}\n`);
    }
    device.close();
  }
  for (const [, text] of formatTables(results)) console.log(`${text}\n`);
} finally {
  await peers.stop();
  rmSync(dir, { recursive: true });
}

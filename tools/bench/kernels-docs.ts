// Rewrites the tables and the chart of docs/benchmarks.md from what `kernels.ts --out` wrote, on this machine or another.
// Usage: npx tsx tools/bench/kernels-docs.ts RESULTS.json    A table is replaced only if the file has cases of it.
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { drawChart } from "./kernels/chart.js";
import type { CaseResult } from "./kernels/measure.js";
import { formatTables } from "./kernels/tables.js";

const inDocs = (name: string): string => fileURLToPath(new URL(`../../docs/${name}`, import.meta.url));
const [path] = process.argv.slice(2);
if (!path) throw new Error("Name the file that `tools/bench/kernels.ts --out` wrote");
const results: CaseResult[] = JSON.parse(readFileSync(path, "utf8"));

let page = readFileSync(inDocs("benchmarks.md"), "utf8");
for (const [group, text] of formatTables(results)) {
  const [start, end] = [`<!-- ${group} -->`, `<!-- /${group} -->`];
  page = page.replace(new RegExp(`${start}.*${end}`, "s"), () => `${start}\n${text}\n\n${end}`);
}
writeFileSync(inDocs("benchmarks.md"), page);

const shapes = results.filter((result) => result.case.group === "shapes");
if (shapes.length > 0) await drawChart(shapes, inDocs("kernels.png"));

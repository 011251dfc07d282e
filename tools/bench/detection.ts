// Prints the detection table of docs/gather.md: npx tsx tools/bench/detection.ts
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { grouped } from "@lanegate/core";
import type { CorpusRecipe, DetectionTable } from "@lanegate/schema";
import { startDetection } from "../../packages/fixtures/src/faults/detect.js";
import { corpusSpec, generateCorpus, realisticInputs } from "../../packages/fixtures/src/index.js";
import { formatOf } from "../../packages/fixtures/src/numbers/formats.js";

type Row = DetectionTable["wrong_kernels"][number];

const TOLERANCE = 0.01;

/** The usual test: normal rows, weights that sum to 1, and `allclose` at rtol = atol = 0.01. */
function toleranceCheck(): Row[] {
  const spec = corpusSpec();
  const { values } = formatOf(spec.dtype);
  const isClose = (right: number, wrong: number): boolean =>
    Math.abs(wrong - right) <= TOLERANCE * (1 + Math.abs(right));
  const detection = startDetection(spec, (right, wrong) =>
    right.reduce(
      (count, bits, at) => count + Number(!isClose(values[bits] as number, values[wrong[at] as number] as number)),
      0,
    ),
  );
  for (let seed = 0; seed < spec.epochs; seed++) detection.observe(realisticInputs({ ...spec, seed }), "pre_timing");
  return detection.finish().wrong_kernels;
}

async function audited(recipe: CorpusRecipe): Promise<Row[]> {
  const dir = mkdtempSync(join(tmpdir(), "lanegate-bench-"));
  try {
    return (await generateCorpus(dir, { recipe, detection: true, sync: false })).detection?.wrong_kernels ?? [];
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

const [tolerance, laguna, hardened] = [toleranceCheck(), await audited("laguna-m8-v1"), await audited("hardened")];
const total = (row: Row | undefined): number => (row?.pre_timing ?? 0) + (row?.post_timing ?? 0);
const line = (...cells: string[]): void => console.log(`| ${cells.join(" | ")} |`);
const possible = hardened.filter(({ status }) => status !== "equivalent");
const caught = (rows: Row[], exposing: (row: Row) => number = total): string =>
  `**${rows.filter((row) => exposing(row) > 0).length} of ${possible.length}**`;

line("Wrong kernel", "Tolerance check", "`laguna-m8-v1`", "`hardened`", "of which after timing");
line("---", "--:", "--:", "--:", "--:");
line(
  "**Caught**",
  caught(tolerance),
  caught(laguna),
  caught(hardened),
  caught(hardened, (row) => row.post_timing),
);
for (const row of possible) {
  const counts = [tolerance, laguna, hardened].map((rows) => total(rows.find(({ id }) => id === row.id)));
  line(`${row.op === "gather" ? "" : "finalize: "}${row.description}`, ...[...counts, row.post_timing].map(grouped));
}

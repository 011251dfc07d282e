// Lanegate's ratio beside that of triton.testing.do_bench_cudagraph, on the same inputs. It needs CUDA, PyTorch and Triton.
//   npx tsx tools/bench/timer.ts
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { benchKernel, formatMs } from "@lanegate/kernels";
import { kernelSectionSchema } from "@lanegate/schema";
import { z } from "zod";

const MOST_PERCENT = 5;
const baseDir = fileURLToPath(new URL("timer", import.meta.url));
const pairSchema = z.tuple([z.number(), z.number()]);

const section = kernelSectionSchema.parse({ problem: "timed_norm.py", candidate: "timed_norm.py:candidate" });
const { verdict, headline, cards, figures, warnings } = await benchKernel(section, { baseDir });
if (verdict !== "pass") throw new Error(headline);

const printed = execFileSync(
  process.env.LANEGATE_PYTHON || "python3",
  ["graph_bench.py", ...cards.map(({ input_sets }) => String(input_sets))],
  { cwd: baseDir, encoding: "utf8" },
);
const theirs = z.array(z.object({ warm: pairSchema, hot: pairSchema })).parse(JSON.parse(printed));

const rows = cards.flatMap((card, at) =>
  (["warm", "hot"] as const).map((kind) => {
    const [ours, calls] = [card[kind] ?? card.warm, figures.cases?.[at]?.calls ?? 1];
    const [controlMs = 0, candidateMs = 0] = theirs[at]?.[kind] ?? [];
    return {
      case: card.case,
      calls,
      buffers: kind === "warm" ? `${card.input_sets} sets` : "the same",
      ours: `${formatMs(ours.control_ms / calls)} / ${formatMs(ours.candidate_ms / calls)} = ${ours.ratio.median.toFixed(2)}`,
      theirs: `${formatMs(controlMs)} / ${formatMs(candidateMs)} = ${(controlMs / candidateMs).toFixed(2)}`,
      percent: Number((100 * ((ours.ratio.median * candidateMs) / controlMs - 1)).toFixed(1)),
    };
  }),
);
console.log([cards[0]?.device, ...warnings].join("\n"));
console.table(rows);
process.exitCode = rows.every(({ percent }) => Math.abs(percent) <= MOST_PERCENT) ? 0 : 1;

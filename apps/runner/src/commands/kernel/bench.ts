import { type BenchCard, type BenchResult, formatMs, formatRatio } from "@lanegate/kernels";
import { benchKernel } from "@lanegate/stages";
import type { Action } from "../../action.js";
import { colors } from "../../terminal/colors.js";
import { gateTable, verdictLine } from "../../terminal/gates.js";
import { plain, table } from "../../terminal/text.js";
import { paragraphs, printCases, printFindings, printRemarks } from "./print.js";
import { type KernelFlags, readRequest } from "./section.js";
import { openTrace } from "./trace.js";
import { onceOrWatching } from "./watch.js";

const WHICH_DECIDES = "The speed with a warm cache decides, if it holds on new values; the cold one only informs.";

type BenchFlags = KernelFlags & { readonly trace?: string; readonly counters?: boolean };

export const bench: Action<BenchFlags> = async (invocation) => {
  const { section, options, counters = {} } = await readRequest(invocation);
  const { trace, counters: profiles } = invocation.options;
  const tracer = trace === undefined ? undefined : await openTrace(trace, section, options);
  return onceOrWatching(invocation, { section, options }, async (within) => {
    const result = await benchKernel(section, { ...within, ...(profiles && { counters }) });
    await tracer?.(result);
    return { verdict: result.verdict, json: result, text: printBench(result) };
  });
};

function printBench(whole: BenchResult): string {
  const counters = whole.gates.filter(isCounter);
  const result = { ...whole, gates: whole.gates.filter((gate) => !isCounter(gate)) };
  // The second pair of legs nearly always repeats the first.
  const telling = counters.filter(
    ({ id, mandatory, verdict }) => id.includes("/A1") || (mandatory && verdict !== "pass"),
  );
  const isTimed = result.verdict === "pass" || counters.length > 0;
  const times = result.figures.cases ? printProblem(result) : isTimed ? printTimes(result) : printFindings(result);
  return paragraphs(times, counters.length > 0 ? `${colors.bold("Counters")}\n${gateTable(telling)}` : "");
}

function isCounter({ id }: BenchResult["gates"][number]): boolean {
  return /\/A\d-B\d@/.test(id);
}

function printProblem(result: BenchResult): string {
  const { blocks, mode } = result.timing;
  const [card] = result.cards;
  const launches = mode === "graph" ? "graph replay" : "eager launches";
  const method = `Times are for one call on ${plain(card?.device ?? "")}: ${blocks} paired blocks, ${launches}.`;
  const note = colors.dim(`${method}\n${WHICH_DECIDES}\nA benchmark is not evidence: a campaign is.`);
  return paragraphs(printCases(result, result), card === undefined ? "" : note);
}

function printTimes(result: BenchResult): string {
  const { blocks, cycles, calls, mode } = result.timing;
  const method = `${blocks} A-B-B-A blocks of ${cycles} x ${calls} calls, ${mode === "graph" ? "graph replay" : "eager launches"}`;
  return paragraphs(
    result.verdict === "pass" ? colors.bold(plain(result.headline)) : verdictLine(result.verdict, result.headline),
    ...result.cards.map((card) => printCard(card, result)),
    printRemarks(result),
    colors.dim(
      `${plain(result.workload)}; ${method}.\n${WHICH_DECIDES}\nThe timed outputs were right. A benchmark is not evidence: a campaign is.`,
    ),
  );
}

function printCard(card: BenchCard, names: BenchResult): string {
  const gbps = (bytesPerSecond: number): string => `${(bytesPerSecond / 1e9).toFixed(1)} GB/s`;
  const rows = card.rates.map(({ arm, cache, ms, bytes_per_second, share_of_peak }) => {
    const timing = card[cache];
    return [
      arm === "control" ? `${cache} cache` : "",
      plain(names[arm]),
      formatMs(ms),
      gbps(bytes_per_second),
      share_of_peak === null ? "" : `${Math.round(100 * share_of_peak)}%`,
      arm === "candidate" && timing !== null ? formatRatio(timing.ratio) : "",
    ];
  });
  const others = Object.entries({ "new values": card.fresh, "same buffers": card.hot }).flatMap(([name, timing]) =>
    timing ? [[name, plain(names.candidate), formatMs(timing.candidate_ms), "", "", formatRatio(timing.ratio)]] : [],
  );
  const { launch_floor_ms: floorMs, peak_bytes_per_second: peak } = card;
  const limits = [
    ["launch floor", "", floorMs === null ? "unknown" : formatMs(floorMs)],
    ["memory peak", "", "", peak === null ? "unknown" : gbps(peak)],
  ];
  const title = `  ${names.cards.length > 1 ? `card ${plain(card.id)}: ` : ""}${plain(card.device)}`;
  return `${title}\n${table([["", "", "a cycle", "bandwidth", "of peak"], ...rows, ...others, ...limits], [2, 3, 4])}`;
}

import type { KernelFigures, KernelTiming } from "@lanegate/schema";
import { facts, section } from "../document/blocks.js";
import type { ChartSpec, Series } from "../document/chart.js";
import { formatNumber, intervalName } from "../document/format.js";
import type { Block, Highlight, Section } from "../document/model.js";

type Card = KernelFigures["cards"][number];

interface TimedCard extends Card {
  readonly timing: KernelTiming;
  readonly description: string;
}

function timedCards(figures: KernelFigures | undefined): TimedCard[] {
  const launches = figures?.launch_mode === "graph" ? "graph replay" : "eager launches";
  return (figures?.cards ?? []).flatMap(({ timing, ...card }) =>
    timing === null ? [] : { ...card, timing, description: `${card.device} (${card.id}), ${launches}` },
  );
}

/** With several cards, the worst of each figure. */
export function timingHighlights(run: KernelFigures): Highlight[] {
  const timings = timedCards(run).map(({ timing }) => timing);
  const [slowest] = timings.toSorted((a, b) => a.ratio.median - b.ratio.median);
  if (slowest === undefined) return [];
  const { ratio, blocks } = slowest;
  const wins = Math.min(...timings.map((timing) => timing.wins));
  const where = timings.length > 1 ? `, on the worst of ${timings.length} cards` : "";
  const interval = `${intervalName(ratio.confidence)} ${ratio.low.toFixed(2)} to ${ratio.high.toFixed(2)}`;
  return [
    { value: `${ratio.median.toFixed(2)}×`, meaning: `the control's speed${where} (${interval})` },
    { value: `${wins} of ${blocks.length}`, meaning: `paired blocks were won${where}` },
  ];
}

/** Paired block times of each card. The noise floor is the rehearsal's, where the control raced itself. */
export function timingSection(run: KernelFigures | undefined, rehearsal: KernelFigures | undefined): Section[] {
  const [timed, rehearsed] = [timedCards(run), timedCards(rehearsal)];
  if (timed.length === 0) return section("Noise floor", rehearsed.flatMap(rehearsalBlocks));
  const rehearsalOf = ({ id }: Card): KernelTiming | undefined => rehearsed.find((card) => card.id === id)?.timing;
  return section(
    "Paired block times",
    timed.flatMap((card) => runBlocks(card, rehearsalOf(card))),
  );
}

function runBlocks(
  { timing, description, min_saving_ms: leastMs }: TimedCard,
  rehearsed: KernelTiming | undefined,
): Block[] {
  const { blocks, ratio, saving_ms: saving, wins } = timing;
  const { time, inUnit, axes } = scaleOf(timing);
  const interval = intervalName(ratio.confidence);
  const noiseMs = rehearsed && noiseFloorMs(rehearsed);
  const savings: Series[] = [
    { name: "saving", tone: "candidate", values: blocks.map((block) => inUnit(block.control_ms - block.candidate_ms)) },
  ];
  if (leastMs !== null) {
    savings.push({ name: "saving needed", tone: "accent", secondary: true, values: blocks.map(() => inUnit(leastMs)) });
  }
  const band =
    noiseMs === undefined ? undefined : { name: "noise floor", low: inUnit(-noiseMs), high: inUnit(noiseMs) };
  return [
    ...facts([
      ["Device", description],
      ["Speed-up", `${ratio.median.toFixed(3)}× (${interval}: ${ratio.low.toFixed(3)} to ${ratio.high.toFixed(3)})`],
      ["A cycle", `control ${time(timing.control_ms)}, candidate ${time(timing.candidate_ms)}`],
      ["Median saving", `${time(saving.median)} (${interval}: ${time(saving.low)} to ${time(saving.high)})`],
      ["Blocks won", `${wins} of ${blocks.length}`],
      ["Noise floor", noiseMs === undefined ? null : `±${time(noiseMs)}: ${NOISE_MEANING}`],
    ]),
    timesChart(timing, "Time in each block", { name: "candidate", tone: "candidate" }),
    { kind: "chart", chart: { ...axes, title: "Saving in each block", series: savings, band } },
  ];
}

/** No ratio and no wins, which a reader could take for the candidate's. */
function rehearsalBlocks({ timing, description }: TimedCard): Block[] {
  return [
    ...facts([
      ["Device", description],
      ["Candidate", "not measured"],
      ["Noise floor", `±${scaleOf(timing).time(noiseFloorMs(timing))}: ${NOISE_MEANING}`],
    ]),
    timesChart(timing, "The rehearsal: the control against itself", { name: "control again", tone: "neutral" }),
  ];
}

const NOISE_MEANING = "the control was this close to itself in nine blocks of ten";

function noiseFloorMs({ saving_ms, noise_ms }: KernelTiming): number {
  return Math.abs(saving_ms.median) + noise_ms;
}

function timesChart(timing: KernelTiming, title: string, second: Pick<Series, "name" | "tone">): Block {
  const { inUnit, axes } = scaleOf(timing);
  const series: Series[] = [
    { name: "control", tone: "control", values: timing.blocks.map((block) => inUnit(block.control_ms)) },
    { ...second, values: timing.blocks.map((block) => inUnit(block.candidate_ms)) },
  ];
  return { kind: "chart", chart: { ...axes, title, series } };
}

interface Scale {
  inUnit(ms: number): number;
  time(ms: number): string;
  readonly axes: Omit<ChartSpec, "title" | "series">;
}

/** One unit for all of a card's times. */
function scaleOf({ control_ms, blocks }: KernelTiming): Scale {
  const [unit, perMs] = control_ms < 1 ? ["µs", 1000] : ["ms", 1];
  return {
    inUnit: (ms) => ms * perMs,
    time: (ms) => `${formatNumber(ms * perMs)} ${unit}`,
    axes: {
      form: "lines",
      labelAxis: "Block",
      valueAxis: `${unit} a cycle`,
      labels: blocks.map((_, at) => `${at + 1}`),
    },
  };
}

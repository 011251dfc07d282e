import type { Block, ChartSpec, Highlight, Section, Series } from "@lanegate/core";
import type { KernelFigures, KernelTiming } from "@lanegate/schema";
import { facts, firstCardOpen, section, table } from "../document/blocks.js";
import { formatNumber, intervalName } from "../document/format.js";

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

function worstFirst(cards: readonly TimedCard[]): TimedCard[] {
  return cards.toSorted((a, b) => a.timing.ratio.median - b.timing.ratio.median);
}

/** With several cards, the worst of each figure. */
export function timingHighlights(run: KernelFigures): Highlight[] {
  const timings = worstFirst(timedCards(run)).map(({ timing }) => timing);
  const [slowest] = timings;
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

/** Paired block times, the worst card first. The noise floor is the rehearsal's, where the control raced itself. */
export function timingSection(run: KernelFigures | undefined, rehearsal: KernelFigures | undefined): Section[] {
  const [timed, rehearsed] = [timedCards(run), timedCards(rehearsal)];
  if (timed.length === 0) {
    return section("Noise floor", firstCardOpen(rehearsed.map((card) => [card.id, rehearsalBlocks(card)])));
  }
  const rehearsalOf = ({ id }: Card): KernelTiming | undefined => rehearsed.find((card) => card.id === id)?.timing;
  return section("Paired block times", [
    ...(timed.length > 1 ? cardsTable(timed) : []),
    ...firstCardOpen(worstFirst(timed).map((card) => [card.id, runBlocks(card, rehearsalOf(card))])),
  ]);
}

function cardsTable(cards: readonly TimedCard[]): Block[] {
  const rows = cards.map(({ id, timing }) => {
    const { ratio, saving_ms: saving, wins, blocks } = timing;
    const figures = [`${ratio.median.toFixed(3)}×`, scaleOf(timing).time(saving.median), `${wins} of ${blocks.length}`];
    return [id, ...figures.map((figure) => ({ figure }))];
  });
  return table(["Card", "Speed-up", "Median saving", "Blocks won"], rows);
}

function runBlocks(
  { timing, description, min_saving_ms: leastMs, fresh, cold }: TimedCard,
  rehearsed: KernelTiming | undefined,
): Block[] {
  const { blocks, ratio, saving_ms: saving, wins } = timing;
  const { time, inUnit, axes } = scaleOf(timing);
  const interval = intervalName(ratio.confidence);
  const speedUp = (of: KernelTiming | undefined, remark: string): string | null =>
    of === undefined
      ? null
      : `${of.ratio.median.toFixed(3)}× (${intervalName(of.ratio.confidence)}: ${of.ratio.low.toFixed(3)} to ${of.ratio.high.toFixed(3)})${remark}`;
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
      ["Speed-up", speedUp(timing, cold ? ", with a warm cache; this one decides" : "")],
      ["On new values", speedUp(fresh, "")],
      ["On a cold cache", speedUp(cold, "")],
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

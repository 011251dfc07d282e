import type { KernelFigures, KernelTiming } from "@lanegate/schema";
import { facts, section } from "../document/blocks.js";
import { formatNumber } from "../document/format.js";
import type { Block, Section } from "../document/model.js";

type Card = KernelFigures["cards"][number];

/** Paired block times of each card. The noise floor is the rehearsal's, where the control raced itself. */
export function timingSection(shown: KernelFigures, rehearsal: KernelFigures | undefined): Section[] {
  const isRehearsal = shown === rehearsal;
  const blocks = shown.cards.flatMap((card) => {
    const noise = rehearsal?.cards.find(({ id }) => id === card.id)?.timing;
    const noiseMs = noise ? Math.abs(noise.saving_ms.median) + noise.noise_ms : undefined;
    return card.timing === null ? [] : cardBlocks(card, card.timing, { noiseMs, isRehearsal, mode: shown.launch_mode });
  });
  return section(isRehearsal ? "Paired block times of the rehearsal" : "Paired block times", blocks);
}

interface Setting {
  readonly noiseMs: number | undefined;
  readonly isRehearsal: boolean;
  readonly mode: KernelFigures["launch_mode"];
}

function cardBlocks(card: Card, timing: KernelTiming, { noiseMs, isRehearsal, mode }: Setting): Block[] {
  const { blocks, ratio, saving_ms: saving, wins } = timing;
  const [unit, perMs] = timing.control_ms < 1 ? ["µs", 1000] : ["ms", 1];
  const time = (ms: number): string => `${formatNumber(ms * perMs)} ${unit}`;
  const interval = `${Math.floor(ratio.confidence * 100)}% interval`;
  const second = isRehearsal ? "control again" : "candidate";
  const axes = {
    form: "lines",
    labelAxis: "Block",
    valueAxis: `${unit} a cycle`,
    labels: blocks.map((_, at) => `${at + 1}`),
  } as const;
  const least = card.min_saving_ms;
  return [
    ...facts([
      ["Device", `${card.device} (${card.id}), ${mode === "graph" ? "graph replay" : "eager launches"}`],
      ["Speed-up", `${ratio.median.toFixed(3)}× (${interval}: ${ratio.low.toFixed(3)} to ${ratio.high.toFixed(3)})`],
      ["A cycle", `control ${time(timing.control_ms)}, ${second} ${time(timing.candidate_ms)}`],
      ["Median saving", `${time(saving.median)} (${interval}: ${time(saving.low)} to ${time(saving.high)})`],
      ["Blocks won", `${wins} of ${blocks.length}`],
      [
        "Noise floor",
        noiseMs === undefined ? null : `±${time(noiseMs)}: nine blocks in ten of control against control`,
      ],
    ]),
    {
      kind: "chart",
      chart: {
        ...axes,
        title: "Time in each block",
        series: [
          { name: "control", tone: "control", values: blocks.map((block) => block.control_ms * perMs) },
          { name: second, tone: "candidate", values: blocks.map((block) => block.candidate_ms * perMs) },
        ],
      },
    },
    {
      kind: "chart",
      chart: {
        ...axes,
        title: "Saving in each block, against the noise floor",
        series: [
          {
            name: "saving",
            tone: "candidate",
            values: blocks.map((block) => (block.control_ms - block.candidate_ms) * perMs),
          },
          ...(least === null
            ? []
            : [
                {
                  name: "least saving",
                  tone: "accent" as const,
                  secondary: true,
                  values: blocks.map(() => least * perMs),
                },
              ]),
        ],
        band: noiseMs === undefined ? undefined : { name: "noise floor", low: -noiseMs * perMs, high: noiseMs * perMs },
      },
    },
  ];
}

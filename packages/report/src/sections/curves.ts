import { type Block, grouped } from "@lanegate/core";
import type { CompareFigures } from "@lanegate/endpoint";
import { folded } from "../document/blocks.js";

type Change = CompareFigures["changes"][number];
type Axis = keyof Change["point"];

/** For each axis, its name and the figures that people watch along it. */
const CURVES: Readonly<Record<Axis, { readonly name: string; readonly metrics: readonly Change["metric"][] }>> = {
  depth: { name: "context depth", metrics: ["prefill", "decode"] },
  users: { name: "users", metrics: ["throughput", "latency"] },
  prompt: { name: "prompt length", metrics: ["prefill"] },
  output: { name: "output length", metrics: ["decode"] },
};
const AXES = Object.keys(CURVES) as Axis[];

/** Curves along each axis that varies. Those at the lightest of the other loads are open, and the rest folded. */
export function curves(changes: readonly Change[]): Block[] {
  const varied = AXES.filter((axis) => new Set(changes.map(({ point }) => point[axis])).size > 1);
  return varied.flatMap((axis) => {
    const placeOf = ({ point }: Change): string =>
      varied.flatMap((other) => (other === axis ? [] : `${other} ${grouped(point[other])}`)).join(", ");
    const [first = [], ...others] = [...new Set(changes.map(placeOf))].map((place) =>
      CURVES[axis].metrics.flatMap((metric) =>
        curve(
          axis,
          place,
          changes.filter((each) => each.metric === metric && placeOf(each) === place),
        ),
      ),
    );
    return [...first, ...folded(`Over ${CURVES[axis].name}, at the other loads`, others.flat())];
  });
}

function curve(axis: Axis, place: string, along: readonly Change[]): Block[] {
  if (along[0] === undefined || along.every(({ control }) => control === null)) return [];
  const { title, unit } = along[0];
  // The interval is that of the change, laid on the control's figure.
  const intervals = along.map(({ control, interval_pct: pct }) =>
    control === null || pct === null
      ? null
      : { low: control * (1 + pct.low / 100), high: control * (1 + pct.high / 100) },
  );
  const chart = {
    title: `${title.replace(/^(?!p95)./, (first) => first.toUpperCase())} over ${CURVES[axis].name}${place && `, at ${place}`}`,
    form: "lines",
    labelAxis: CURVES[axis].name,
    valueAxis: unit,
    labels: along.map(({ point }) => grouped(point[axis])),
    series: [
      { name: "Control", tone: "control", values: along.map(({ control }) => control) },
      { name: "Candidate", tone: "candidate", values: along.map(({ candidate }) => candidate), intervals },
    ],
  } as const;
  return [{ kind: "chart", chart }];
}

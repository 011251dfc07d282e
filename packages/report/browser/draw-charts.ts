import type { ChartSpec, ScatterSpec, Series } from "@lanegate/core";
import {
  BarController,
  BarElement,
  CategoryScale,
  Chart,
  type ChartDataset,
  Filler,
  Legend,
  LinearScale,
  LineController,
  LineElement,
  PointElement,
  ScatterController,
  type ScriptableScaleContext,
  Tooltip,
} from "chart.js";
import { whiskers } from "./whiskers.js";

Chart.register(BarController, BarElement, CategoryScale, Filler, Legend, LinearScale);
Chart.register(LineController, LineElement, PointElement, ScatterController, Tooltip);

type Dataset = ChartDataset<"line" | "bar", (number | null)[]>;

const BAR_PX = 8;
const LINES_HEIGHT_PX = 260;
const AXIS_AND_LEGEND_PX = 100;

/** A colour of the current theme. All are six hex digits, so two more give an opacity. */
function themeColor(name: string): string {
  const hex = getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
  return hex.length === 4 ? hex.replace(/\w/g, "$&$&") : hex;
}

function dataset({ name, tone, values, secondary }: Series, form: ChartSpec["form"]): Dataset {
  const color = themeColor(tone);
  const shared = { label: name, data: [...values], borderColor: color, pointStyle: "rect" };
  if (form !== "lines") return { ...shared, backgroundColor: secondary ? `${color}88` : color };
  return {
    ...shared,
    backgroundColor: color,
    borderWidth: 2,
    pointRadius: secondary ? 0 : 2,
    pointStyle: secondary ? "line" : "circle",
    borderDash: secondary ? [6, 4] : [],
  };
}

function bandDatasets({ band, labels }: ChartSpec): Dataset[] {
  if (band === undefined) return [];
  const edge = { borderWidth: 0, pointRadius: 0, pointStyle: "rect", backgroundColor: `${themeColor("neutral")}44` };
  return [
    { ...edge, label: band.name, data: labels.map(() => band.high), fill: "+1" },
    { ...edge, label: "", data: labels.map(() => band.low) },
  ];
}

function reveal(canvas: HTMLCanvasElement, heightPx: number): void {
  Chart.getChart(canvas)?.destroy();
  canvas.parentElement?.style.setProperty("height", `${heightPx}px`);
  canvas.parentElement?.classList.add("drawn");
}

const grid = { color: ({ tick }: ScriptableScaleContext) => themeColor(tick?.value === 0 ? "neutral" : "rule") };

function drawScatter(canvas: HTMLCanvasElement, { xAxis, yAxis, series }: ScatterSpec): void {
  reveal(canvas, LINES_HEIGHT_PX);
  const axis = (text: string) => ({ grid, grace: "5%", ticks: { maxTicksLimit: 7 }, title: { display: true, text } });
  const datasets = series.map(({ name, tone, points }) => ({
    label: name,
    data: [...points],
    backgroundColor: themeColor(tone),
    pointRadius: 5,
  }));
  new Chart(canvas, {
    type: "scatter",
    data: { datasets },
    options: {
      animation: false,
      maintainAspectRatio: false,
      scales: { x: axis(xAxis), y: axis(yAxis) },
      plugins: {
        legend: { align: "start", labels: { usePointStyle: true, boxHeight: 8 } },
        tooltip: { callbacks: { beforeLabel: (item) => series[item.datasetIndex]?.points[item.dataIndex]?.label } },
      },
    },
  });
}

function drawChart(canvas: HTMLCanvasElement, spec: ChartSpec): void {
  const lines = spec.form === "lines";
  const stacked = spec.form === "stacked-bars";
  const barsPerLabel = stacked ? 3 : spec.series.length;
  const heightPx = lines ? LINES_HEIGHT_PX : AXIS_AND_LEGEND_PX + spec.labels.length * (barsPerLabel + 1) * BAR_PX;
  reveal(canvas, heightPx);

  // A very wide interval runs off the chart, or it would flatten the curves.
  const reach = 2 * Math.max(0, ...spec.series.flatMap(({ values }) => values.map((value) => Math.abs(value ?? 0))));
  const ends = spec.series.flatMap(({ intervals = [] }) =>
    intervals.flatMap((each) => (each ? [each.low, each.high] : [])),
  );
  const labelAxis = {
    stacked,
    ...(ends.length > 0 && { offset: true }),
    grid: { display: false },
    title: { display: lines, text: spec.labelAxis },
    ticks: { maxRotation: 0, autoSkip: lines, autoSkipPadding: 12 },
  };
  const valueAxis = {
    stacked,
    grid,
    beginAtZero: true,
    suggestedMin: Math.max(-reach, Math.min(0, ...ends)),
    suggestedMax: Math.min(reach, Math.max(0, ...ends)),
    ticks: { maxRotation: 0, maxTicksLimit: 7, autoSkipPadding: 12 },
    title: { display: true, text: spec.valueAxis },
  };
  new Chart(canvas, {
    type: lines ? "line" : "bar",
    plugins: [whiskers(spec, themeColor("muted"))],
    data: {
      labels: [...spec.labels],
      datasets: [...spec.series.map((series) => dataset(series, spec.form)), ...bandDatasets(spec)],
    },
    options: {
      animation: false,
      maintainAspectRatio: false,
      indexAxis: lines ? "x" : "y",
      interaction: { mode: "index", intersect: false, axis: lines ? "x" : "y" },
      scales: lines ? { x: labelAxis, y: valueAxis } : { x: valueAxis, y: labelAxis },
      plugins: {
        legend: { align: "start", labels: { usePointStyle: true, boxHeight: 8, filter: ({ text }) => text !== "" } },
        tooltip: { filter: ({ datasetIndex }) => datasetIndex < spec.series.length },
      },
    },
  });
}

function drawAll(): void {
  Chart.defaults.color = themeColor("muted");
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  for (const canvas of document.querySelectorAll("canvas")) {
    const spec = JSON.parse(canvas.dataset.chart ?? "") as ChartSpec | ScatterSpec;
    if ("form" in spec) drawChart(canvas, spec);
    else drawScatter(canvas, spec);
  }
}

drawAll();
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawAll);

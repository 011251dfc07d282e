import type { ChartSpec, Series } from "@lanegate/core";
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
  type ScriptableScaleContext,
  Tooltip,
} from "chart.js";

Chart.register(BarController, BarElement, CategoryScale, Filler, Legend, LinearScale);
Chart.register(LineController, LineElement, PointElement, Tooltip);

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

function draw(canvas: HTMLCanvasElement): void {
  const spec = JSON.parse(canvas.dataset.chart ?? "") as ChartSpec;
  const lines = spec.form === "lines";
  const stacked = spec.form === "stacked-bars";
  const barsPerLabel = stacked ? 3 : spec.series.length;
  const heightPx = lines ? LINES_HEIGHT_PX : AXIS_AND_LEGEND_PX + spec.labels.length * (barsPerLabel + 1) * BAR_PX;
  canvas.parentElement?.style.setProperty("height", `${heightPx}px`);
  canvas.parentElement?.classList.add("drawn");

  const grid = { color: ({ tick }: ScriptableScaleContext) => themeColor(tick?.value === 0 ? "neutral" : "rule") };
  const labelAxis = {
    stacked,
    grid: { display: false },
    title: { display: lines, text: spec.labelAxis },
    ticks: { maxRotation: 0, autoSkip: lines, autoSkipPadding: 12 },
  };
  const valueAxis = {
    stacked,
    grid,
    beginAtZero: true,
    ticks: { maxRotation: 0, maxTicksLimit: 7, autoSkipPadding: 12 },
    title: { display: true, text: spec.valueAxis },
  };
  Chart.getChart(canvas)?.destroy();
  new Chart(canvas, {
    type: lines ? "line" : "bar",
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
  for (const canvas of document.querySelectorAll("canvas")) draw(canvas);
}

drawAll();
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawAll);

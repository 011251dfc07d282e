import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { findProgram } from "@lanegate/host";
import { chromium } from "playwright-core";
import type { ArmResult, CaseResult } from "./measure.js";
import { bestUs, isTorch, isTriton, isTuned } from "./tables.js";

const SERIES: [label: string, matches: (arm: ArmResult) => boolean, dependent: boolean, color: string][] = [
  ["Triton", isTriton, false, "#f0b97d"],
  ["Triton, dependent launch", isTriton, true, "#c96a00"],
  ["tuned, dependent: 0", isTuned, false, "#92bfe4"],
  ["tuned", isTuned, true, "#0b5cad"],
];

/** Draws each GPU shape's speeds as multiples of torch.compile's, into a PNG file. It needs Chromium. */
export async function drawChart(results: readonly CaseResult[], path: string): Promise<void> {
  const config = {
    type: "bar",
    data: {
      labels: results.map(({ case: { tokens, topk, hidden, map } }) => [`${tokens}x${topk}x${hidden}`, map]),
      datasets: SERIES.map(([label, matches, dependent, backgroundColor]) => ({
        label,
        backgroundColor,
        data: results.map((result) => bestUs(result, isTorch, false) / bestUs(result, matches, dependent)),
      })),
    },
    options: {
      animation: false,
      responsive: false,
      plugins: { title: { display: true, text: `MoE gather on ${results[0]?.hardware}` } },
      scales: { y: { title: { display: true, text: "Times as fast as torch.compile" } } },
    },
  };
  const browser = await chromium.launch({ executablePath: findProgram("chromium") ?? undefined });
  try {
    const page = await browser.newPage({ viewport: { width: 1200, height: 440 }, deviceScaleFactor: 1.5 });
    await page.setContent('<canvas width="1180" height="420"></canvas>');
    await page.addScriptTag({
      path: join(dirname(createRequire(import.meta.url).resolve("chart.js")), "chart.umd.js"),
    });
    await page.evaluate(`void new Chart(document.querySelector("canvas"), ${JSON.stringify(config)})`);
    await page.screenshot({ path });
  } finally {
    await browser.close();
  }
}

import type { ChartSpec } from "@lanegate/core";
import type { Plugin } from "chart.js";

const CAP_PX = 3;

/** Draws each series' intervals across its points or bars. */
export function whiskers({ form, series }: ChartSpec, color: string): Plugin<"line" | "bar"> {
  const isUpright = form === "lines";
  return {
    id: "whiskers",
    afterDatasetsDraw(chart) {
      const scale = chart.scales[isUpright ? "y" : "x"];
      if (scale === undefined) return;
      const path = new Path2D();
      const place = (along: number, across: number): [number, number] =>
        isUpright ? [across, along] : [along, across];
      const line = (from: [number, number], to: [number, number]): void => {
        path.moveTo(...from);
        path.lineTo(...to);
      };
      for (const [index, { intervals }] of series.entries()) {
        if (!chart.isDatasetVisible(index)) continue;
        for (const [at, mark] of chart.getDatasetMeta(index).data.entries()) {
          const interval = intervals?.[at];
          if (!interval) continue;
          const across = isUpright ? mark.x : mark.y;
          const [low, high] = [scale.getPixelForValue(interval.low), scale.getPixelForValue(interval.high)];
          line(place(low, across), place(high, across));
          for (const end of [low, high]) line(place(end, across - CAP_PX), place(end, across + CAP_PX));
        }
      }
      const { left, top, width, height } = chart.chartArea;
      const plot = new Path2D();
      plot.rect(left, top, width, height);
      chart.ctx.save();
      chart.ctx.clip(plot);
      Object.assign(chart.ctx, { strokeStyle: color, lineWidth: 1 });
      chart.ctx.stroke(path);
      chart.ctx.restore();
    },
  };
}

// The script and the styles that every page carries inline. Chart.js is bundled into the script.
export default {
  entry: { page: "browser/draw-charts.ts", style: "browser/style.css" },
  format: ["iife"],
  platform: "browser",
  target: "es2020",
  minify: true,
};

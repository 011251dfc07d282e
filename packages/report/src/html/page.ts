import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import type { Report } from "@lanegate/core";
import { sha256 } from "@lanegate/host";
import { badge, blockHtml } from "./blocks.js";
import { html, trusted } from "./markup.js";

function asset(name: string): string {
  const manifest = createRequire(import.meta.url).resolve("@lanegate/report/package.json");
  return readFileSync(join(dirname(manifest), "dist", name), "utf8");
}

function policyHash(inline: string): string {
  return `'sha256-${Buffer.from(sha256(inline), "hex").toString("base64")}'`;
}

/** One page that needs nothing else. Its content policy lets only its own script and styles run. */
export function renderHtml({ title, verdict, reason, lead, sections }: Report): string {
  const style = asset("style.css");
  const script = asset("page.global.js");
  const policy = `default-src 'none'; img-src data:; style-src ${policyHash(style)}; script-src ${policyHash(script)}`;
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>${verdict.toUpperCase()}: ${title}</title>
<style>${trusted(style)}</style>
</head>
<body>
<main>
<header class="${verdict}">
<h1>${badge(verdict)} ${title}</h1>
<p class="reason">${reason}</p>
</header>
${lead.map(blockHtml)}
${sections.map((section) => html`<section>\n<h2>${section.title}</h2>\n${section.blocks.map(blockHtml)}</section>\n`)}
<footer>Made with Lanegate</footer>
</main>
<script>${trusted(script)}</script>
</body>
</html>
`.markup;
}

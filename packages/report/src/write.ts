import { existsSync } from "node:fs";
import { join } from "node:path";
import { argument, checkArguments, LanegateError } from "@lanegate/core";
import { expandHome, readText, sha256, writeFileDurably } from "@lanegate/host";
import { z } from "zod";
import type { RenderedReport } from "./render.js";

export interface ReportFiles {
  readonly html: string;
  readonly markdown: string;
}

/** Writes `NAME.html` and `NAME.md`. They replace an earlier report that nobody has edited, and no other file. */
export async function writeReport(report: RenderedReport, dir: string, name = "report"): Promise<ReportFiles> {
  checkArguments("writeReport", {
    report: [z.object({ html: argument.text, markdown: argument.text }), report],
    dir: [argument.path, dir],
    name: [argument.path, name],
  });
  const stem = join(expandHome(dir), name);
  const files = { html: `${stem}.html`, markdown: `${stem}.md` };
  for (const path of Object.values(files)) {
    if (!existsSync(path) || isUnedited(await readText(path))) continue;
    const message = `${path} holds text that Lanegate did not write; move it, or choose another folder`;
    throw new LanegateError("input", "file_exists", message);
  }
  await writeFileDurably(files.html, stamped(report.html));
  await writeFileDurably(files.markdown, stamped(report.markdown));
  return files;
}

/** HTML and Markdown both hide this comment. */
function stamped(body: string): string {
  return `${body}\n<!-- lanegate ${sha256(body).slice(0, 16)} -->\n`;
}

function isUnedited(stored: string): boolean {
  const text = stored.replaceAll("\r\n", "\n");
  return text === stamped(text.slice(0, text.lastIndexOf("\n<!-- lanegate ")));
}

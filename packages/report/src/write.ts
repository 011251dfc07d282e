import { existsSync } from "node:fs";
import { join } from "node:path";
import { LanegateError } from "@lanegate/schema";
import { readText, writeFileDurably } from "@lanegate/schema/host";
import { SIGNATURE } from "./document/model.js";
import type { RenderedReport } from "./render.js";

export interface ReportFiles {
  readonly html: string;
  readonly markdown: string;
}

/** Writes `NAME.html` and `NAME.md`. They replace an earlier report, and no other file. */
export async function writeReport(report: RenderedReport, dir: string, name = "report"): Promise<ReportFiles> {
  const files = { html: join(dir, `${name}.html`), markdown: join(dir, `${name}.md`) };
  for (const path of Object.values(files)) {
    if (!existsSync(path) || (await readText(path)).includes(SIGNATURE)) continue;
    throw new LanegateError(
      "input",
      "file_exists",
      `${path} exists and is not a report; move it, or choose another folder`,
    );
  }
  await writeFileDurably(files.html, report.html);
  await writeFileDurably(files.markdown, report.markdown);
  return files;
}

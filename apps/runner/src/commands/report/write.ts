import { join } from "node:path";
import type { RenderedReport } from "@lanegate/report";
import { writeFileDurably } from "@lanegate/schema/host";

export interface ReportFiles {
  readonly html: string;
  readonly markdown: string;
}

export async function writeReport(report: RenderedReport, dir: string, name = "report"): Promise<ReportFiles> {
  const files = { html: join(dir, `${name}.html`), markdown: join(dir, `${name}.md`) };
  await writeFileDurably(files.html, report.html);
  await writeFileDurably(files.markdown, report.markdown);
  return files;
}

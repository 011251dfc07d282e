export { comparisonReport } from "./endpoint-reports.js";
export { type RenderedReport, renderReport, reportCampaign, reportFile } from "./render.js";
export { tuneReport } from "./tune-report.js";
export { type ReportFiles, writeReport } from "./write.js";

export { type RenderedReport, renderReport, reportCampaign, reportFile } from "./render.js";
export { type ReportFiles, writeReport } from "./write.js";

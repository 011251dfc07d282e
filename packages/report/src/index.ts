export { type RenderedReport, reportCampaign, reportFile } from "./render.js";
export { type ReportFiles, writeReport } from "./write.js";

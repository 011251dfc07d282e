export { type RenderedReport, reportCampaign, reportFile } from "./render.js";

export { renderHtml } from "./html/page.js";
export { renderMarkdown } from "./markdown/render.js";

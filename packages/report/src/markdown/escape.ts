import { visibleText } from "@lanegate/core";
import { splitAtBackticks } from "../document/format.js";

// A forge links these even when their punctuation is escaped, and a mention notifies a stranger.
const LINKED = /((?:[a-z][a-z0-9+.-]{0,20}:\/\/|www\.)[^\s`]+|(?<![\w.+-])[\w.+-]*@[\w./-]+|#\d+)/i;

/** Text that renders as itself in GitHub's Markdown, on one line, in a table cell too. */
export function escapeText(text: string): string {
  return escapeStart(escapeInline(visibleText(text).trim()));
}

/** The same, but what stands between backticks becomes code. */
export function escapeMessage(message: string): string {
  const parts = splitAtBackticks(visibleText(message).trim());
  return escapeStart(parts.map((part, at) => (at % 2 === 1 ? codeSpan(part) : escapeInline(part))).join(""));
}

function escapeInline(text: string): string {
  const parts = text.split(LINKED);
  return parts
    .map((part, at) => (at % 2 === 1 ? codeElement(part) : part.replace(/[\\`*_[\]<>|~&#$!]/g, "\\$&")))
    .join("");
}

/** What would open a list or underline a heading. */
function escapeStart(line: string): string {
  return line.replace(/^[-+=]/, "\\$&").replace(/^(\d+)([.)])(?=\s|$)/, "$1\\$2");
}

/** Fixed-width text. Backticks cannot hold every character in a table cell, so the rest gets an element. */
export function codeSpan(source: string): string {
  const text = visibleText(source);
  return /^[^`|\\]+$/.test(text) ? `\`${text}\`` : codeElement(text);
}

function codeElement(text: string): string {
  return `<code>${text.replace(/[^\p{L}\p{N} ,;=/+-]/gu, (found) => `&#${found.codePointAt(0)};`)}</code>`;
}

import { visible } from "../document/format.js";

// A forge links these even when their punctuation is escaped, and a mention notifies a stranger.
const LINKED = /((?:[a-z][a-z0-9+.-]{0,20}:\/\/|www\.)[^\s`]+|(?<![\w.+-])[\w.+-]*@[\w./-]+|#\d+)/i;

/** Text that renders as itself in GitHub's Markdown, on one line, in a table cell too. */
export function escapeText(text: string): string {
  const parts = visible(text).trim().split(LINKED);
  const escaped = parts.map((part, at) =>
    at % 2 === 1 ? codeSpan(part) : part.replace(/[\\`*_[\]<>|~&#$!]/g, "\\$&"),
  );
  return escaped
    .join("")
    .replace(/^[-+=]/, "\\$&")
    .replace(/^(\d+)([.)])(?=\s|$)/, "$1\\$2");
}

/** Fixed-width text. Backticks cannot hold every character in a table cell, so the rest gets an element. */
export function codeSpan(source: string): string {
  const text = visible(source);
  if (/^[^`|\\]+$/.test(text) && !LINKED.test(text)) return `\`${text}\``;
  return `<code>${text.replace(/[^\p{L}\p{N} ,;=/+-]/gu, (found) => `&#${found.codePointAt(0)};`)}</code>`;
}

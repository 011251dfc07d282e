/** Control and direction characters spelled out, so that text can neither hide nor reorder what a reader sees. */
export function visibleText(text: string): string {
  const spell = (found: string): string => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replace(/\r\n|[\t\n\u2028\u2029]/g, " ").replace(/[\p{Cc}\u202A-\u202E\u2066-\u2069]/gu, spell);
}

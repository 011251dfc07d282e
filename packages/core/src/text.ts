import { argument, checkArguments } from "./arguments.js";

/** Control and direction characters spelled out, so that text can neither hide nor reorder what a reader sees. */
export function visibleText(text: string): string {
  checkArguments("visibleText", { text: [argument.text, text] });
  const spell = (found: string): string => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replace(/\r\n|[\t\n\u2028\u2029]/g, " ").replace(/[\p{Cc}\u202A-\u202E\u2066-\u2069]/gu, spell);
}

/** `1,200`. It does without `Intl`, whose data is slow to load. */
export function grouped(count: number): string {
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** `1 request`, `1,200 requests` */
export function counted(count: number, one: string, many = `${one}s`): string {
  return `${grouped(count)} ${count === 1 ? one : many}`;
}

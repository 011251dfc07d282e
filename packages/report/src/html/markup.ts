import { visibleText } from "@lanegate/core";

/** HTML that is known to be safe. Only `html` and `trusted` make it. */
export interface Markup {
  readonly markup: string;
}

type Part = string | Markup | readonly Part[];

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;" };

function toMarkup(part: Part): string {
  if (typeof part === "string") return visibleText(part).replace(/[&<>"']/g, (found) => ENTITIES[found] ?? "");
  return "markup" in part ? part.markup : part.map(toMarkup).join("");
}

/** A template whose strings are all escaped. */
export function html(literals: TemplateStringsArray, ...parts: Part[]): Markup {
  return { markup: String.raw({ raw: literals }, ...parts.map(toMarkup)) };
}

/** For this package's own script and styles. */
export function trusted(markup: string): Markup {
  return { markup };
}

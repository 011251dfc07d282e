import type { LoadTarget } from "./target.js";
import { seededText } from "./text.js";

const MOST_TRIES = 8;

/** Filler of the length that brings `wrap(filler)` to `tokens` or just under. It is empty if even that is too long. */
export async function fitFiller(
  { count }: Pick<LoadTarget, "count">,
  { name, tokens }: { readonly name: string; readonly tokens: number },
  wrap: (filler: string) => string,
): Promise<string> {
  const empty = await count(wrap(""));
  const slack = Math.max(1, tokens / 1000);
  let best = { filler: "", tokens: empty };
  // One character a token never overshoots, and some servers refuse to count what is longer than their context.
  let characters = tokens - empty;
  for (let tries = 0; tries < MOST_TRIES && best.tokens < tokens - slack; tries++) {
    const filler = seededText(0, name, Math.floor(characters));
    const counted = await count(wrap(filler));
    if (counted <= tokens && counted > best.tokens) best = { filler, tokens: counted };
    characters *= Math.min(8, (tokens - slack / 2 - empty) / Math.max(1, counted - empty));
  }
  return best.filler;
}

import { createHash } from "node:crypto";
import { argument, checkArguments } from "@lanegate/core";
import { z } from "zod";

const words = (list: string): string[] => list.split(" ");
const ADJECTIVES = words(
  "quiet narrow amber early distant heavy plain northern empty patient second wooden bright cold",
);
const NOUNS = words(
  "harbor ledger orchard signal bridge courier valley engine market lantern river archive tower garden " +
    "station meadow vessel workshop island library furnace village compass quarry",
);
const VERBS = words("follows faces supplies borders replaces shelters joins passes measures overlooks serves marks");
const LINKS = words("near behind beside beyond under above");
const SENTENCE = [["The"], ADJECTIVES, NOUNS, VERBS, ["the"], NOUNS, LINKS, ["the"], ADJECTIVES, NOUNS];
const SHORTEST_SENTENCE = 50;

/** Plain prose of at most this many characters. The same seed and name give the same text, however long. */
export function seededText(seed: number, name: string, characters: number): string {
  checkArguments("seededText", { name: [argument.text, name], characters: [z.number(), characters] });
  const sentences = Math.ceil(characters / SHORTEST_SENTENCE) + 1;
  const dice = createHash("shake256", { outputLength: sentences * SENTENCE.length })
    .update(`${seed} ${name}`)
    .digest();
  const text = Array.from({ length: sentences }, (_, at) => {
    const picks = SENTENCE.map(
      (choices, slot) => choices[dice.readUInt8(at * SENTENCE.length + slot) % choices.length],
    );
    return `${picks.join(" ")}.`;
  }).join(" ");
  return text.slice(0, Math.max(0, text.lastIndexOf(" ", characters)));
}

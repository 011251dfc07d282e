import { fitFiller } from "../load/sizing.js";
import type { LoadTarget } from "../load/target.js";
import type { QualityPrompt } from "./sheet.js";

const FACTS = [
  { place: "early", share: 0.1, owner: "Marisol", code: "48213" },
  { place: "middle", share: 0.5, owner: "Tobias", code: "90657" },
  { place: "late", share: 0.9, owner: "Ingrid", code: "73184" },
];

export const RECALL_PROMPTS: readonly QualityPrompt[] = FACTS.map(({ place, owner, code }) => ({
  id: `recall-${place}`,
  prompt: `What is the secret number of ${owner}? Answer with the number only.`,
  expect: [code],
}));

function withFacts(filler: string): string {
  const sentences = filler.split(/(?<=\.) /);
  for (const { share, owner, code } of FACTS) {
    sentences.splice(Math.round(share * sentences.length), 0, `The secret number of ${owner} is ${code}.`);
  }
  return sentences.join(" ");
}

/** A document of this many tokens, with a fact to recall near its start, in its middle and near its end. */
export async function recallDocument(target: LoadTarget, tokens: number): Promise<string> {
  return withFacts(await fitFiller(target, { name: "recall", tokens }, withFacts));
}

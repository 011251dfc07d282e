import { z } from "zod";
import { isSameToken } from "./drift.js";
import type { SheetEntry } from "./sheet.js";

export type EntryPair = readonly [reference: SheetEntry, other: SheetEntry];

export const divergenceSchema = z.strictObject({
  id: z.string(),
  deep: z.boolean(),
  /** The end of what both wrote, and how each went on. */
  shared: z.string(),
  control: z.string(),
  candidate: z.string(),
  /** Whether the candidate wrote something that its own probabilities clearly rule out. */
  unexplained: z.boolean(),
});
export type Divergence = z.infer<typeof divergenceSchema>;

const SHOWN_CHARACTERS = 60;
const CLEAR_LEAD_NATS = 1;

export function divergenceOf([reference, other]: EntryPair): Divergence | null {
  if (reference.answer === null || other.answer === null || reference.answer === other.answer) return null;
  const [control, candidate] = [[...reference.answer], [...other.answer]];
  const differing = control.findIndex((character, at) => character !== candidate[at]);
  const at = differing < 0 ? control.length : differing;
  return {
    id: reference.id,
    deep: reference.deep,
    shared: control.slice(Math.max(0, at - SHOWN_CHARACTERS), at).join(""),
    control: control.slice(at, at + SHOWN_CHARACTERS).join(""),
    candidate: candidate.slice(at, at + SHOWN_CHARACTERS).join(""),
    unexplained: isUnexplained([reference, other], control.slice(0, at).join("").length),
  };
}

/** Sampling flags and faulty speculation change the text and leave the probabilities alone. */
function isUnexplained([reference, other]: EntryPair, offset: number): boolean {
  const pieces = reference.steps.map((top) => top[0]?.text ?? "");
  if (!reference.answer?.startsWith(pieces.join(""))) return false;
  const step = pieces.findIndex((_piece, at) => pieces.slice(0, at + 1).join("").length > offset);
  const [first, second] = other.steps[step] ?? [];
  if (first === undefined || second === undefined) return false;
  return isSameToken(first, reference.steps[step]?.[0]) && first.logprob - second.logprob > CLEAR_LEAD_NATS;
}

export const expectedAnswerSchema = z.strictObject({
  id: z.string(),
  deep: z.boolean(),
  control: z.boolean(),
  /** `null` if the prompt did not fit in its context. */
  candidate: z.boolean().nullable(),
});
export type ExpectedAnswer = z.infer<typeof expectedAnswerSchema>;

export function expectedAnswerOf([{ id, deep, expect, answer }, other]: EntryPair): ExpectedAnswer | null {
  if (expect === null || answer === null) return null;
  const isRight = (text: string): boolean => expect.some((wanted) => holds(text, wanted));
  return { id, deep, control: isRight(answer), candidate: other.answer === null ? null : isRight(other.answer) };
}

/** As whole words, in any case, so that `4` is not found in `42`. */
function holds(answer: string, wanted: string): boolean {
  const plain = (text: string): string =>
    text
      .normalize("NFKC")
      .toLowerCase()
      .replace(/[‘’]/g, "'")
      .replace(/[‐-–−]/g, "-");
  const words = (text: string): string =>
    [...new Intl.Segmenter("en", { granularity: "word" }).segment(plain(text))]
      .flatMap(({ segment }) => segment.trim() || [])
      .join("\n");
  return `\n${words(answer)}\n`.includes(`\n${words(wanted.replace(/(?<=\w)\.\s*$/, ""))}\n`);
}

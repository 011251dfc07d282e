import type { Gate } from "@lanegate/core";
import type { DecodeRow } from "@lanegate/schema";

type Answer = Pick<DecodeRow, "prompt_id" | "text" | "token_ids">;

interface Answers {
  readonly name: string;
  readonly answers: readonly Answer[];
}

type Divergence = {
  readonly unit: "token" | "character";
  /** Counted from 1. */
  readonly position: number;
  /** `null` where the answer has ended. */
  readonly expected: number | string | null;
  readonly found: number | string | null;
};

function firstDifference<Item extends number | string>(
  unit: Divergence["unit"],
  expected: readonly Item[],
  found: readonly Item[],
  mayEndEarly: boolean,
): Divergence | null {
  const length = mayEndEarly ? found.length : Math.max(expected.length, found.length);
  for (let at = 0; at < length; at++) {
    if (expected[at] !== found[at])
      return { unit, position: at + 1, expected: expected[at] ?? null, found: found[at] ?? null };
  }
  return null;
}

/** Text is compared as well as ids, since llama-server streams no id for a token that ends inside a character. */
function divergence(expected: Answer, found: Answer, mayEndEarly: boolean): Divergence | null {
  const ids =
    expected.token_ids && found.token_ids && firstDifference("token", expected.token_ids, found.token_ids, mayEndEarly);
  // A cap that falls inside a character leaves a replacement character.
  const text = mayEndEarly ? found.text.replace(/\uFFFD+$/, "") : found.text;
  return ids ?? firstDifference("character", [...expected.text], [...text], mayEndEarly);
}

/** Every answer in `others` against the reference's. With `referenceIsLonger`, one that hit its cap may end early. */
export function exactnessGate(
  id: string,
  reference: Answers,
  others: readonly { name: string; rows: readonly DecodeRow[] }[],
  referenceIsLonger = false,
): Gate {
  const compared = others.flatMap(({ name, rows }) =>
    rows.flatMap((row) => {
      const expected = reference.answers.find(({ prompt_id }) => prompt_id === row.prompt_id);
      if (expected === undefined) return [];
      const difference = divergence(expected, row, referenceIsLonger && row.finish_reason === "length");
      return {
        leg: name,
        prompt: row.prompt_id,
        difference,
        byIds: expected.token_ids !== null && row.token_ids !== null,
      };
    }),
  );
  const gate = { id, mandatory: true, threshold: { differing: 0 } };
  if (compared.length === 0) return { ...gate, verdict: "unknown", observed: null, reason: "no answers to compare" };

  const differing = compared.flatMap(({ leg, prompt, difference }) =>
    difference ? { leg, prompt, ...difference } : [],
  );
  const by = compared.every(({ byIds }) => byIds) ? "token ids" : "text";
  const [first = null] = differing;
  const observed = { answers: compared.length, differing: differing.length, by, first };
  if (first === null) {
    const basis = by === "text" ? "the text (there are no token ids)" : "the token ids";
    return {
      ...gate,
      verdict: "pass",
      observed,
      reason: `all ${compared.length} answers have ${basis} of ${reference.name}`,
    };
  }
  const show = (item: Divergence["found"]): string => (item === null ? "the end" : JSON.stringify(item));
  const where = `${first.prompt} first diverges at ${first.unit} ${first.position}`;
  const what = `${reference.name} has ${show(first.expected)}, ${first.leg} has ${show(first.found)}`;
  return {
    ...gate,
    verdict: "fail",
    observed,
    reason: `${differing.length} of ${compared.length} answers differ; ${where}: ${what}`,
  };
}

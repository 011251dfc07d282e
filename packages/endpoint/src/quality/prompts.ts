import { parseWith } from "@lanegate/core";
import { readDocument } from "@lanegate/host";
import { z } from "zod";
import { refuseCutPrompts } from "../suite/load.js";
import { STANDARD_SUITE } from "../suite/standard.js";
import type { QualityPrompt } from "./sheet.js";

const text = z.string().regex(/\S/, "expected a text");
const word = z.union([text, z.number().transform(String), z.boolean().transform(String)], { error: "expected a text" });
const entrySchema = z.union([
  text.transform((prompt) => ({ prompt, id: undefined, expect: undefined })),
  z.strictObject({
    id: word.optional(),
    // So that a suite for `endpoint bench` serves as it is.
    class: word.optional(),
    prompt: text,
    expect: z
      .union([word.transform((one) => [one]), z.array(word).min(1)], {
        error: "expected a text in quotes, or a list of them",
      })
      .optional(),
  }),
]);
const listSchema = z.array(entrySchema).min(1);
const fileSchema = z.union([listSchema, z.strictObject({ prompts: listSchema }).transform(({ prompts }) => prompts)], {
  error: "expected a list of prompts, each a text or {id, prompt, expect}",
});

/** The prompts in a YAML or JSON file; with no file, Lanegate's own. */
export async function loadQualityPrompts(path?: string): Promise<QualityPrompt[]> {
  if (path === undefined) return STANDARD_SUITE.map(({ id, prompt }) => ({ id, prompt, expect: null }));
  const document = await readDocument(path);
  const entries = parseWith(fileSchema, document);
  refuseCutPrompts(entries, document);
  return entries.map(({ id, prompt, expect }, at) => ({
    id: id ?? `prompt-${at + 1}`,
    prompt,
    expect: expect ?? null,
  }));
}

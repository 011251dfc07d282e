import { z } from "zod";

export const suitePromptSchema = z.strictObject({ id: z.string(), class: z.string(), prompt: z.string() });
export type SuitePrompt = z.infer<typeof suitePromptSchema>;

const label = z.union([z.string().trim().normalize().min(1), z.number().transform(String)], {
  error: "expected a name",
});
const promptText = z.string().regex(/\S/, "expected a prompt");
const entrySchema = z.union([
  promptText.transform((prompt) => ({ id: undefined, class: undefined, prompt })),
  z.strictObject({ id: label.optional(), class: label.optional(), prompt: promptText }),
]);

function* slipsIn(prompts: readonly SuitePrompt[]): Generator<{ at: number; message: string }> {
  for (const key of ["id", "prompt"] as const) {
    const seen = new Set<string>();
    for (const [at, { [key]: value }] of prompts.entries()) {
      if (seen.has(value)) yield { at, message: `repeats an earlier ${key}` };
      seen.add(value);
    }
  }
  // The headline is a median of classes, so a class spelled in two ways would count twice.
  const spellings = new Map<string, string>();
  for (const [at, { class: name }] of prompts.entries()) {
    const folded = name.normalize("NFKC").toLowerCase().replace(/\.$/, "");
    const first = spellings.get(folded) ?? name;
    if (first !== name) yield { at, message: `its class \`${name}\` was spelled \`${first}\` before` };
    spellings.set(folded, first);
  }
}

const promptsSchema = z
  .array(entrySchema)
  .min(1)
  .transform((entries, context): SuitePrompt[] => {
    const prompts = entries.map((entry, at) => ({
      id: entry.id ?? `prompt-${at + 1}`,
      class: entry.class ?? "general",
      prompt: entry.prompt,
    }));
    for (const { at, message } of slipsIn(prompts)) context.addIssue({ code: "custom", path: [at], message });
    return prompts;
  });

/** A user's suite: a list of prompts, alone or under `prompts`. */
export const suiteFileSchema = z.union(
  [promptsSchema, z.strictObject({ prompts: promptsSchema }).transform(({ prompts }) => prompts)],
  { error: "expected a list of prompts, each a text or {id, class, prompt}" },
);

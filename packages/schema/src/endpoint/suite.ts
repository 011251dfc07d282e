import { z } from "zod";

export const suitePromptSchema = z.strictObject({ id: z.string(), class: z.string(), prompt: z.string() });
export type SuitePrompt = z.infer<typeof suitePromptSchema>;

const label = z.union([z.string().trim().min(1), z.number().transform(String)], { error: "expected a name" });
const promptText = z.string().regex(/\S/, "expected a prompt");
const entrySchema = z.union([
  promptText.transform((prompt) => ({ id: undefined, class: undefined, prompt })),
  z.strictObject({ id: label.optional(), class: label.optional(), prompt: promptText }),
]);

const promptsSchema = z
  .array(entrySchema)
  .min(1)
  .transform((entries, context): SuitePrompt[] => {
    const prompts = entries.map((entry, at) => ({
      id: entry.id ?? `prompt-${at + 1}`,
      class: entry.class ?? "general",
      prompt: entry.prompt,
    }));
    for (const key of ["id", "prompt"] as const) {
      const seen = new Set<string>();
      for (const [at, { [key]: value }] of prompts.entries()) {
        if (seen.has(value)) context.addIssue({ code: "custom", path: [at], message: `repeats an earlier ${key}` });
        seen.add(value);
      }
    }
    return prompts;
  });

/** A user's suite: a list of prompts, alone or under `prompts`. */
export const suiteFileSchema = z.union(
  [promptsSchema, z.strictObject({ prompts: promptsSchema }).transform(({ prompts }) => prompts)],
  { error: "expected a list of prompts, each a text or {id, class, prompt}" },
);

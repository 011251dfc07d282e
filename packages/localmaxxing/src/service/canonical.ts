import { argument, checkArguments } from "@lanegate/core";
import { sha256 } from "@lanegate/host";
import { z } from "zod";
import { LocalMaxxingError } from "../errors.js";
import { BADGE_OUTPUT_TOKENS } from "../payload/badge.js";
import { ask, type ServiceOptions, serviceOptionsArgument, serviceUrl } from "./http.js";

const promptSchema = z.object({
  id: z.string(),
  text: z.string().min(1),
  sha256: z.string(),
  minOutputTokens: z.int().positive().catch(BADGE_OUTPUT_TOKENS),
});
export type CanonicalPrompt = z.infer<typeof promptSchema>;

const contextSchema = z.object({ canonicalPrompts: z.array(promptSchema).min(1) });

/** A prompt that a verified run must use, checked against its hash. With no `id`, the service's first. */
export async function fetchCanonicalPrompt(
  apiUrl: string,
  id?: string,
  options: ServiceOptions = {},
): Promise<CanonicalPrompt> {
  checkArguments("fetchCanonicalPrompt", {
    apiUrl: [argument.text, apiUrl],
    id: [argument.text.optional(), id],
    options: [serviceOptionsArgument, options],
  });
  const url = serviceUrl(apiUrl);
  const prompts = contextSchema.safeParse(await ask({ ...options, url }, "/api/agent-context")).data?.canonicalPrompts;
  if (prompts === undefined) throw new LocalMaxxingError("bad_reply", `${url} lists no canonical prompt`);
  const prompt = prompts.find((listed) => id === undefined || listed.id === id);
  if (prompt === undefined) {
    throw new LocalMaxxingError(
      "unknown_prompt",
      `the service has no prompt \`${id}\`; it has ${prompts.map((listed) => listed.id).join(", ")}`,
    );
  }
  if (sha256(prompt.text) !== prompt.sha256) {
    throw new LocalMaxxingError("bad_reply", `the text served for prompt ${prompt.id} does not match its hash`);
  }
  return prompt;
}

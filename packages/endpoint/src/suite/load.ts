import { argument, checkArguments, parseWith, type SourceDocument } from "@lanegate/core";
import { readDocument } from "@lanegate/host";
import { type SuitePrompt, suiteFileSchema } from "@lanegate/schema";
import { EndpointError } from "../errors.js";
import { STANDARD_SUITE } from "./standard.js";

/** The prompts in a YAML or JSON file; with no file, Lanegate's own. */
export async function loadSuite(path?: string): Promise<SuitePrompt[]> {
  checkArguments("loadSuite", { path: [argument.path.optional(), path] });
  if (path === undefined) return [...STANDARD_SUITE];
  const document = await readDocument(path);
  const prompts = parseWith(suiteFileSchema, document);
  refuseCutPrompts(prompts, document);
  return prompts;
}

/** YAML ends an unquoted text at ` #`, as in `Explain bug #12`. With a space after it, it was meant as a comment. */
export function refuseCutPrompts(
  prompts: readonly Pick<SuitePrompt, "prompt">[],
  { name, text = "" }: SourceDocument,
): void {
  const texts = new Set<string | undefined>(prompts.map(({ prompt }) => prompt));
  const beforeHash = /^\s*(?:- +prompt:|-|prompt:) +(\S.*?) #[^\s#]/;
  const cut = text.split("\n").findIndex((line) => texts.has(beforeHash.exec(line)?.[1]?.trimEnd()));
  if (cut < 0) return;
  const advice = "put it in quotes, or a space after the `#` of a comment";
  throw new EndpointError("bad_suite", `${name}:${cut + 1}: YAML ends this prompt at \`#\`; ${advice}`);
}

const LEAST = { prompts: 12, classes: 5 };

export function suiteWarnings(prompts: readonly SuitePrompt[]): string[] {
  const classes = new Set(prompts.map((prompt) => prompt.class)).size;
  if (prompts.length >= LEAST.prompts && classes >= LEAST.classes) return [];
  const wanted = `${LEAST.prompts} prompts in ${LEAST.classes} classes`;
  return [`the suite is small for a record: ${wanted} are usual, and it has ${prompts.length} in ${classes}`];
}
